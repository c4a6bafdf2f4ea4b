"""What can be said of the HTML pages without a browser."""

from itertools import pairwise

import pytest

from fpconform.catalog.case_ids import case_of
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import build_table
from fpconform.model.profiles.p3109 import DRAFT_NOTE
from fpconform.report.html.heat import heat_map, ranges
from fpconform.report.html.line import number_line
from fpconform.vectors.coverage import Coverage
from report.planted import CELLS, in_places
from support import fpconform, refusal
from support.judging import judge
from verdict import multiplier


def picture_of(name):
    table = build_table(case_of(name, Definitions()), Coverage.EXHAUSTIVE)
    return judge(table, in_places(table.case.names, **table.operands)).picture


def test_a_heat_map_rings_the_planted_cells():
    heat = heat_map(picture_of("scaling_extf-f4E2M1FN-f32-ocp-nearest_even"))
    assert set(heat.rings) == CELLS
    assert ranges(heat.wrong_scales) == "0x00, 0x7f, 0xc8"


def test_a_number_line_strokes_the_planted_inputs():
    negative, positive = number_line(picture_of("truncf-f16-f8E4M3FN-ocp-nearest_even"))
    assert (negative.sign, negative.got) == ("negative", [])
    across = {label.text: label.at for label in positive.x_labels}
    down = {label.text: label.at for label in positive.y_labels}
    ((height, (left, _)),) = positive.got
    assert (height, left) == (down["NaN"], across["1"])
    staircase = positive.expected[0]
    assert (staircase[0][1], staircase[-1][1]) == (down["0"], down["448"])
    assert all(x <= next_x and y >= next_y for (x, y), (next_x, next_y) in pairwise(staircase))


@pytest.mark.parametrize(("narrow", "is_draft"), [("f8E4M3FN", False), ("binary8p3se", True)])
def test_an_audit_notes_a_draft_format(tmp_path, narrow, is_draft):
    fpconform("audit", "--profile", "ocp", "--dst", narrow, "--html", tmp_path / "audit.html")
    page = (tmp_path / "audit.html").read_text("utf-8")
    assert "Profiles only: no backend was run" in page
    assert (DRAFT_NOTE in page) == is_draft


@pytest.mark.parametrize("command", ["check", "audit"])
def test_a_bad_path_is_refused_before_the_run(tmp_path, command):
    assert "it is a folder" in refusal(command, "ml_dtypes", "--html", tmp_path)


def test_lost_support_is_not_blamed_on_the_baseline(tmp_path):
    known, page = tmp_path / "known.toml", tmp_path / "report.html"
    selection = ("--op=mx.dot", "--src=e4m3fn", "--src2=e2m1", "--dst=f32", "--suite=smoke")
    command = ("check", f"{multiplier.__file__}:backend", *selection)
    fpconform(*command, "--write-baseline", known, env={"FAULT": ""})
    fpconform(*command, "--baseline", known, "--html", page, env={"FAULT": "tiles"}, status=1)
    assert "Support was lost" in page.read_text()
