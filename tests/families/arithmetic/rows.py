"""The rows of the arithmetic tables, whole or as samples."""

from functools import lru_cache

import numpy as np

import fpconform
from model.probes import seeded


@lru_cache(maxsize=32)
def table(op, src, dst, suite="exhaustive"):
    """The operands. They depend on no profile, rounding or predicate."""
    select = {"op": op, "src": src.name, "dst": "i8" if op == "cmpf" else dst.name}
    _, operands, _ = next(iter(fpconform.tables(suite=suite, **select)))
    return operands


def sample(op, src, dst, count):
    """So many rows of the table, and as many of its special values. None stands for all rows."""
    if count is None:
        return table(op, src, dst)
    random, parts = seeded(op, src.name, dst.name), []
    for suite in ("exhaustive", "edges"):
        operands = table(op, src, dst, suite)
        rows = random.permutation(len(operands["x"]))[:count]
        parts.append({name: values[rows] for name, values in operands.items()})
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def codes_of(operands):
    return list(zip(*(values.tolist() for values in operands.values()), strict=True))
