"""The grids behind the page's pictures hold every wrong result, however a check was run."""

import json
from functools import reduce
from pathlib import Path

import numpy as np
import pytest

from fpconform.catalog.case_ids import case_of
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import build_table
from fpconform.check.pictures.picture import (
    COLUMNS,
    FIRST_BIN,
    HUGE,
    INFINITY,
    NAN,
    SCALES,
    TINY,
    ZERO,
    unpacked,
)
from fpconform.check.plan import Task
from fpconform.check.sweep.combine import combine
from fpconform.vectors.coverage import Coverage
from fpconform_runners.ml_dtypes_backend import TYPES
from report.planted import in_places, scrambled
from support import check, fpconform, refusal
from support.judging import judge, run_part

PLANTED = f"{Path(__file__).parent / 'planted.py'}:in_places"


def table_of(name):
    return build_table(case_of(name, Definitions()), Coverage.EXHAUSTIVE)


def marks(text, rows):
    return set(map(tuple, np.argwhere(unpacked(text, rows)).tolist()))


def column_of(value):
    """For f8E4M3FN: 16 columns to a binade, from 2^-11 to 2^10."""
    side, size = COLUMNS * int(np.signbit(value)), abs(value)
    if not 2**-11 <= size < 2**10:
        lanes = {ZERO: size == 0, TINY: size < 1, INFINITY: np.isinf(size), NAN: np.isnan(size)}
        return side + next((lane for lane, holds in lanes.items() if holds), HUGE)
    binade = int(np.floor(np.log2(size)))
    return side + FIRST_BIN + 16 * (binade + 11) + int(16 * (size / 2.0**binade - 1))


@pytest.mark.parametrize("source", ["f32", "f8E5M2", "f8E8M0FNU"])
def test_every_wrong_answer_is_in_the_column_of_its_value(source):
    operation = "truncf" if source == "f32" else "convert"
    table = table_of(f"{operation}-{source}-f8E4M3FN-ocp-nearest_even")
    x = table.operands["x"]
    with np.errstate(invalid="ignore"):
        values = x.view(TYPES[source]).astype(np.float64).tolist()
    got = table.answer.bits ^ np.resize(np.uint8([0x10, 0x20]), len(x))
    result = judge(table, got)
    assert result.wrong == len(x)
    assert result.truncated or source != "f32"
    columns = list(map(column_of, values))
    for grid, codes in (
        (result.picture.line_got, got),
        (result.picture.line_expected, table.answer.bits),
    ):
        assert marks(grid, 2 * COLUMNS) == set(zip(columns, codes.tolist(), strict=True))


@pytest.mark.parametrize("backend", [in_places, scrambled])
def test_a_sweep_draws_what_the_table_of_the_same_inputs_does(backend):
    table = table_of("truncf-f16-f8E4M3FN-ocp-nearest_even")
    swept = run_part(backend, Task("", table.case, "main", table.coverage, (0,)), 0)
    assert swept.picture.line_got
    assert swept.picture == judge(table, backend(table.case.names, **table.operands)).picture


def test_the_parts_of_a_sweep_add_up_in_any_order():
    case = case_of("scaling_truncf-f16-f8E4M3FN-ocp-nearest_even", Definitions())
    task = Task("", case, "main", Coverage.EXHAUSTIVE, (126, 127, 129, 131))
    parts = [run_part(in_places, task, number) for number in range(task.parts)]
    picture = reduce(combine, parts).picture
    assert picture == reduce(combine, reversed(parts)).picture
    assert marks(picture.wrong, SCALES) == {(129, 0x38), (131, 0x38)}
    assert {scale for scale, _ in marks(picture.checked, SCALES)} == set(task.scales)
    assert picture.scale == "+4"
    assert marks(picture.line_got, 2 * COLUMNS) == {(column_of(x), 0x40) for x in (0.97, 1, 1.0625)}


def test_clobbered_elements_are_counted_and_not_drawn():
    table = table_of("amdgpu.packed_trunc_2xfp8-f32-f8E4M3FN-gfx950-nearest_even-i0")
    got = table.answer.bits.copy()
    got[:5, 3] ^= 1
    picture = judge(table, got).picture
    assert (picture.kept, picture.line_got) == (5, "")


def test_merged_shards_keep_the_picture_and_a_damaged_one_is_refused(tmp_path):
    sweep = ("--op", "scaling_truncf", "--src", "f16", "--dst", "f8E4M3FN", "--sweep")
    sweep += ("--scale", "127,128,130", "-j", "1")
    _, whole = check(PLANTED, *sweep, status=1)
    shards = [tmp_path / f"{number}.json" for number in (1, 2)]
    for path in shards:
        fpconform("check", PLANTED, *sweep, "--shard", f"{path.stem}/2", "--json", path, status=1)
    merged, page = tmp_path / "merged.json", tmp_path / "merged.html"
    fpconform("merge", *shards, "--json", merged, "--html", page, status=1)
    document = json.loads(merged.read_text())
    assert {each["id"]: each["picture"] for each in document["cases"]} == {
        each["id"]: each["picture"] for each in whole
    }
    assert '<code class="scales">0x80, 0x82</code>' in page.read_text()

    document["cases"][0]["picture"]["wrong"] = "AAAA"
    merged.write_text(json.dumps(document))
    assert "a picture is damaged" in refusal("merge", merged)
