"""Widens f8E5M2 to f16 in two ways, each of which is checked as a route."""

import numpy as np

_TABLE = np.arange(256, dtype=np.uint16) << 8


def _require(case):
    if (case.op, case.src, case.dst) != ("extf", "f8E5M2", "f16"):
        raise NotImplementedError


def backend(case, x, **operands):
    _require(case)
    return x.astype(np.uint16) << 8


def by_table(case, x, **operands):
    _require(case)
    return _TABLE[x]


backend.profile = "ocp-sat"
backend.routes = {"table": by_table}
backend.note = "acme-backend 1.0"
