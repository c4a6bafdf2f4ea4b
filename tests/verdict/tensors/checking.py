"""Runs `check` on the faulty backend, whose verdicts the other forms must match."""

from functools import cache
from pathlib import Path

from support import ROOT, check

HERE = Path(__file__).parent
SUITE = f"--suite={HERE / 'suite.toml'}"
PYTHON = f"{HERE / 'faulty.py'}:backend"

EVERY_FAULT = "code scale mismatch"
STATUSES = {"": 0, "upper": 0, "code": 1, "scale": 1, "mismatch": 1, "unwritten": 1, EVERY_FAULT: 1}

_COUNTS = ("status", "checked", "either", "within", "wrong", "unspecified", "unjudged")


def having(fault):
    return {"FAULT": fault, "PYTHONPATH": ROOT / "tests"}


@cache
def checked(fault):
    return check(PYTHON, SUITE, env=having(fault), status=STATUSES[fault])[1]


def verdicts(cases):
    keys = (*_COUNTS, "digest", "unjudged_digest")
    return {case["id"]: [case[key] for key in keys] for case in cases}


def total(cases, key):
    return sum(case[key] for case in cases)
