"""Registers a family for the length of a test, and says what the toy backends get wrong."""

import csv
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

from families.toy.family import TOY
from fpconform import tables
from fpconform.catalog import query, registry
from fpconform.check import parts

HERE = Path(__file__).parent


class Toy(NamedTuple):
    id: str
    results: int

    failure: dict
    """Some members of the one failure of the wrong backends."""

    words: str
    """How reports name its inputs."""


TOYS = {
    "toy.pack": Toy(
        "toy.pack-f16-f8E5M2-toy-nearest_even",
        2 << 16,
        {"first": "0x3c00", "element": 1, "got": "0x3d", "expected": "0x3c"},
        "y 0x3c00",
    ),
    "toy.mul": Toy(
        "toy.mul-f8E5M2-f8E5M2-ocp-nearest_even",
        1 << 16,
        {"first": "0x42", "operands": {"y": "0x40"}, "got": "0x47", "expected": "0x46"},
        "y 0x40",
    ),
    "toy.split": Toy(
        "toy.split-f16-f8E5M2-ocp-nearest_even",
        2 * (24 + 6) + (4 + 1) + (50 + 15),
        {"call": 2, "result": "peaks", "row": 3, "element": 2, "got": "0x0000"},
        "call 2 (5x10), peaks, row 3, column 2",
    ),
}


@contextmanager
def registered(family=TOY):
    with mock.patch.dict(registry.OPERATIONS), mock.patch.dict(registry.PROFILES):
        registry.register(family)
        try:
            yield
        finally:
            registry.FAMILIES.remove(family)
            for cached in (query._remembered_query, parts.last_table, parts._last_inputs):
                cached.cache_clear()


def assert_verdict(case, is_wrong):
    toy = TOYS[case["op"]]
    assert (case["id"], case["checked"], case["annotation_errors"]) == (toy.id, toy.results, [])
    assert (case["status"], case["wrong"]) == (("fail", 1) if is_wrong else ("pass", 0))
    found = [{name: failure[name] for name in toy.failure} for failure in case["failures"]]
    assert found == ([toy.failure] if is_wrong else [])


def results_columns(op, backend):
    """Those of a results file, which are flat for matrices."""
    pieces = {}
    for case, operands, _ in tables(op=op):
        for column, values in [*operands.items(), ("result", backend(case, **operands))]:
            pieces.setdefault(column, []).extend(values if isinstance(values, tuple) else [values])
    return {column: np.concatenate(arrays, axis=None) for column, arrays in pieces.items()}


def write_results(path, columns):
    if path.suffix == ".npz":
        np.savez(path, **columns)
    elif path.suffix == ".hex":
        np.savetxt(path, list(zip_longest(*columns.values(), fillvalue=0)), "%x")
    else:
        rows = zip_longest(*(map(hex, values) for values in columns.values()))
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([list(columns), *rows])
