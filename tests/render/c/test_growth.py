"""A stochastic table that grows keeps the digests of its faults with seeds."""

from unittest import mock

import numpy as np
import pytest

from fpconform.catalog.registry import family_of, find_case
from fpconform.harness.frequencies import WRONG_FREQUENCY
from fpconform.harness.running import SEED_IGNORED
from support import fpconform
from support.c import ROUNDS, generate, make

SELECT = ("--suite=edges", "--op=truncf", "--src=f32", "--dst=e4m3fn", "--rounding=stochastic")
NEW_INPUT = 1.06640625


def grown():
    added = {"x": np.full(256, NEW_INPUT, np.float32).view("u4"), "seed": np.zeros(256, "u4")}
    family = family_of(find_case("truncf", "f32", "f8E4M3FN"))
    later_inputs = (*family.later_inputs, lambda case, coverage: added)
    return mock.patch.dict(vars(family), later_inputs=later_inputs)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("noise", "fault"),
    [("seed / 4 * 3", WRONG_FREQUENCY), (f"value == {NEW_INPUT} ? seed : 0", SEED_IGNORED)],
    ids=["biased", "seeded only in new rows"],
)
def test_an_earlier_baseline_still_accepts_it(tmp_path, noise, fault):
    backend, baseline = tmp_path / "rounds.c", tmp_path / "known.toml"
    backend.write_text(f"#define NOISE {noise}\n{ROUNDS}")
    suite = generate(tmp_path / "before", *SELECT)
    assert fault in make(suite, "shared", "check", f"BACKEND={backend}", status=2).stdout
    library = suite / "build/backend.so"
    fpconform("check", library, *SELECT, "--write-baseline", baseline, status=None)
    with grown():
        suite = generate(tmp_path / "after", *SELECT, "--baseline", baseline)
    assert ".first_edition" in (suite / "cases.c").read_text()
    assert "1 known" in make(suite, "check", f"BACKEND={backend}").stdout
