"""`verify --any-inputs`, and folders."""

import json
from dataclasses import replace

import numpy as np
import pytest

from fpconform.catalog.registry import build_table, find_case
from fpconform.catalog.selection import Selection
from fpconform.model.profiles.profile import OCP
from fpconform.model.rounding import Rounding
from fpconform.vectors.coverage import Coverage
from fpconform.verify import given, lines
from fpconform.verify.records import MOST_ROWS
from support import fpconform, refusal, slow
from support.results import right_columns, save_columns

CASE = find_case("truncf", "f32", "f8E5M2")
NAMED = ("--case", CASE.id, "--any-inputs")
SELECT = ("--op", "truncf", "--src", "f32", "--dst", "f8E5M2")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(given, "BATCH_RESULTS", 1024)
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 1000)


@pytest.fixture
def judged(tmp_path):
    def judged(*arguments, status=0):
        report = tmp_path / ".report.json"
        done = fpconform(
            "verify", *arguments, "--any-inputs", *SELECT, "--json", report, status=status
        )
        (case,) = json.loads(report.read_text())["cases"]
        return case, done.stdout

    return judged


def answered(case, **operands):
    table = build_table(case, Coverage.EDGES)
    columns = right_columns(replace(table, operands=operands, answer=case.evaluate(operands)))
    return {name: columns[name] for name in (*operands, "result")}


def random_operands(case, rows):
    random = np.random.default_rng(0)
    return {
        name: random.integers(0, 1 << column.bits, column.shape(rows), column.dtype)
        for name, column in case.layout.operands.items()
    }


def log(path, x, spoilt=()):
    columns = answered(CASE, x=np.array(x, np.uint32))
    columns["result"][list(spoilt)] ^= 0x40
    return save_columns(path, columns)


@pytest.mark.parametrize(("form", "stride"), [("hex", 17), slow("csv", 5), slow("npz", 1)])
def test_every_kind_of_case_on_random_operands(tmp_path, judged, small_batches, form, stride):
    for case, _ in Selection(suite=("smoke",)).cases([OCP])[::stride]:
        operands = random_operands(case, 160)
        match = case.evaluate(operands).match
        columns = answered(case, **operands)
        exact = np.flatnonzero(match.reshape(160, -1)[:, 0] == 0)[-1:]
        columns["result"].reshape(160, -1)[exact, 0] ^= 1
        path = save_columns(tmp_path / f"{case.id}.{form}", columns)
        if len(exact):
            found, _ = judged(path, "--suite", "smoke", status=1)
            assert (found["id"], found["coverage"], found["inputs"]) == (case.id, "given", 160)
            specified = found["checked"] + found["unjudged"]
            assert (found["wrong"], specified) == (1, np.count_nonzero(match != 2))


@pytest.mark.parametrize("row", [0, 1023, 1024, 2048, 3071])
def test_one_wrong_row_is_found_in_any_batch(tmp_path, judged, small_batches, row):
    x = 0x3F800000 + 77 * np.arange(3072)
    case, _ = judged(log(tmp_path / f"{CASE.id}.hex", x, [row]), status=1)
    assert (case["checked"], case["wrong"], case["truncated"]) == (3072, 1, False)
    assert [int(each["first"], 16) for each in case["failures"]] == [x[row]]


def test_a_late_kind_of_fault_is_listed_and_no_interval_covers_a_right_answer(
    tmp_path, judged, small_batches
):
    x = np.uint32([*(0x3F800000 + 2 * np.arange(3000)), 0x3F800001, 0x7F800000])
    columns = answered(CASE, x=x)
    columns["result"][:3000], columns["result"][-1] = 0x3D, 0x7B
    case, _ = judged(save_columns(tmp_path / f"{CASE.id}.npz", columns), status=1)
    assert (case["wrong"], case["truncated"]) == (3001, True)
    listed = [(each["first"], each["last"]) for each in case["failures"]]
    assert listed == [("0x3f800000", "0x3f800000"), ("0x7f800000", "0x7f800000")]


def test_a_short_log_gets_intervals_and_a_cause(tmp_path, judged):
    x = np.random.default_rng(0).integers(0x3F800000, 0x40800000, 2000, np.uint32)
    columns = answered(replace(CASE, rounding=Rounding.TOWARD_ZERO), x=x)
    case, _ = judged(save_columns(tmp_path / f"{CASE.id}.csv", columns), status=1)
    assert len(case["failures"]) == 8
    assert sum(each["count"] for each in case["failures"]) == case["wrong"]
    assert all("toward" in each["cause"] for each in case["failures"])


def test_repeated_rows_reach_a_boundary_once_and_are_not_a_whole_domain(tmp_path, judged):
    widening = find_case("extf", "f4E2M1FN", "f16")
    columns = answered(widening, x=np.uint8([1, 2, 3] * 20))
    case, text = judged(save_columns(tmp_path / f"{widening.id}.csv", columns))
    assert (case["checked"], case["reached"], case["boundaries"]) == (60, 3, 16)
    assert "Boundary inputs: 3 of the suite's 16 reached" in text
    assert "Not tested: inputs outside the files" in text


def test_boundaries_are_those_of_the_suite_with_their_scales(tmp_path, judged, small_batches):
    scaled = find_case("scaling_truncf", "f32", "f8E5M2")
    suite = build_table(scaled, Coverage.EDGES)
    operands = {"x": np.tile(suite.operands["x"], 2), "scale": np.tile(suite.operands["scale"], 2)}
    operands["scale"] = np.random.default_rng(0).permutation(operands["scale"])
    ours, theirs = (set(zip(*each.values(), strict=True)) for each in (suite.operands, operands))
    path = save_columns(tmp_path / f"{scaled.id}.npz", answered(scaled, **operands))
    case, _ = judged(path, "--suite", "edges")
    assert (case["reached"], case["boundaries"]) == (len(ours & theirs), len(ours))
    assert 0 < case["reached"] < case["boundaries"]


def test_a_baseline_holds_for_any_order_and_no_other_inputs(tmp_path):
    known, x = tmp_path / "known.toml", [0x3F800000, 0x3F800001, 0x3F800002]
    first = log(tmp_path / "a.hex", x, [0])
    fpconform("verify", first, *NAMED, "--write-baseline", known, status=1)
    fpconform("verify", log(tmp_path / "b.hex", x[::-1], [2]), *NAMED, "--baseline", known)
    fpconform("verify", log(tmp_path / "c.hex", x, [1]), *NAMED, "--baseline", known, status=1)


@pytest.mark.parametrize(("answers", "status"), [("down", 1), ("up", 1), ("seeded", 0)])
def test_a_unit_that_ignores_random_seeds_fails(tmp_path, judged, answers, status):
    stochastic = find_case("truncf", "f32", "f8E5M2", rounding="stochastic")
    operands = random_operands(stochastic, 2000)
    operands["x"] = operands["x"] & 0x7FFFFF | 0x3F800000
    want = stochastic.evaluate(operands)
    up = (operands["x"] & 0x1FFFFF) + (operands["seed"] >> 11) >> 21
    goes_up = {"down": False, "up": True, "seeded": up}[answers]
    result = np.where(goes_up, want.other, want.bits)
    path = save_columns(tmp_path / f"{stochastic.id}.npz", {**operands, "result": result})
    _, text = judged(path, status=status)
    assert ("never differs between seeds" in text) == bool(status)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("r.csv", "x,result\n", "it has no rows"),
        ("r.hex", "3f800000 00\n// x result\n3f800000 3c\n", "line 1 is a row above the header"),
        ("r.hex", "3f800000 3c\n" * 200 + "3f800000 xx\n", "line 201: result 'xx' has undefined"),
        ("r.hex", "3f800000 3c\n" * 200 + "3f800000 3", "line 201: result '3' is shorter"),
        ("r.csv", "x,result\n" + "1065353216,60\n" * 200, "could be decimal or hex"),
    ],
)
def test_no_row_is_lost_or_misread(tmp_path, small_batches, name, content, message):
    (tmp_path / name).write_text(content)
    assert message in refusal("verify", tmp_path / name, *NAMED)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.hex", "3f800000 3c\n3f800000 00 // just before $finish\nt.v:9: $finish called\n"),
        ("r.csv", "note,x,result\n,3f800000,3c\nhit $stop,3f800000,00\n"),
    ],
)
def test_a_row_that_quotes_a_simulator_is_judged(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert "2 checked, 1 wrong" in fpconform("verify", tmp_path / name, *NAMED, status=1).stdout


def test_rows_must_be_whole_waves(tmp_path):
    selected = Selection(suite=("smoke",)).cases([OCP])
    case = next(each.case for each in selected if each.case.layout.wave > 1)
    columns = answered(case, **random_operands(case, 64))
    cut = {name: values[:40] for name, values in columns.items()}
    path = save_columns(tmp_path / f"{case.id}.npz", cut)
    assert "40 rows are not whole waves of 32" in refusal("verify", path, "--any-inputs")


def test_an_array_in_fortran_order(tmp_path, judged):
    case = find_case("mx.scale.floor", "f32", "f8E5M2")
    columns = answered(case, **random_operands(case, 50))
    columns["x"] = np.asfortranarray(columns["x"])
    assert judged(save_columns(tmp_path / f"{case.id}.npz", columns))[0]["status"] == "pass"


@pytest.mark.slow
@pytest.mark.parametrize("form", ["hex", "npz"])
def test_the_limits_on_length_are_lifted(tmp_path, judged, form):
    path, zeros = tmp_path / f"{CASE.id}.{form}", np.zeros(MOST_ROWS + 1, np.uint8)
    if form == "hex":
        path.write_text("0 0\n" * len(zeros))
    else:
        save_columns(path, {"x": zeros, "result": zeros})
    line = refusal("verify", path)
    assert line.endswith("--any-inputs reads longer files")
    assert ("needs npz" in line) == (form == "hex")  # --any-inputs refuses those.
    assert judged(path)[0]["checked"] == len(zeros)


def test_a_folder_of_logs_is_one_case(tmp_path, judged):
    (tmp_path / "seed2").mkdir()
    log(tmp_path / "a.log", [0x3F800000] * 3)
    wrong = log(tmp_path / "seed2/b.npz", [0x3F800000, 0], [1])
    (tmp_path / "waves.vcd").write_text("$date")
    case, text = judged(tmp_path, "--case", CASE.id, status=1)
    assert (case["checked"], case["wrong"]) == (5, 1)
    assert f"Warning: {tmp_path / 'waves.vcd'}: not read as results" in text
    assert "the file is given twice" in refusal("verify", tmp_path, wrong, *NAMED)


def test_a_folder_of_tables(tmp_path):
    assert "the folder has no" in refusal("verify", tmp_path)
    for selected in Selection(("edges",), ("extf",), ("f4E2M1FN",)).cases([OCP]):
        table = build_table(*selected)
        save_columns(tmp_path / f"{table.case.id}.txt", right_columns(table))
    (tmp_path / "README.txt").write_text("Run 7")
    select = ("--suite", "edges", "--op", "extf", "--src", "f4E2M1FN", "--require-all")
    assert "Cases: 4 passed" in fpconform("verify", tmp_path, *select).stdout
    (tmp_path / f"{table.case.id}.txt").unlink()
    fpconform("verify", tmp_path, *select, status=1)
