"""Release 0.2.0's C records still open under a user's profile with `float_scale = "value"`."""

import pytest

from fpconform.catalog.case_ids import case_of
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import build_table, earlier_tables, find_profile
from fpconform.vectors.coverage import Coverage
from fpconform.verify.harness_record.migration import from_second_release

DIGESTS = {
    "scaling_truncf-bf16-f8E5M2-val-nearest_even-f32": "0c27045c0acaf159",
    "scaling_truncf-f32-f8E4M3FN-val-nearest_even-f32": "8aeb4969ceb0aa5a",
    "scaling_extf-f8E4M3FN-bf16-val-nearest_even-f32": "e14528a4f0f30ec8",
}
"""Those in that release's records. Each covers the rows, their answers and the replays."""


@pytest.mark.parametrize("name", DIGESTS)
def test_a_case_has_the_calls_that_were_recorded(tmp_path, name):
    path = tmp_path / "val.toml"
    path.write_text('extends = "ocp"\nfloat_scale = "value"\n')
    case = case_of(name, Definitions(), find_profile(str(path)))
    latest = build_table(case, Coverage.EXHAUSTIVE)
    *_, released = latest, *earlier_tables(latest)
    assert from_second_release(released, DIGESTS[name])
