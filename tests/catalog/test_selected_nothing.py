"""Whatever a user asks for is selected, or reported."""

import pytest

from fpconform import check_backend
from fpconform.catalog.suites import built_in_suites, find_suite
from support import ROOT, fpconform

PLAIN = {"op": '"truncf"', "src": '"f32"', "dst": '"e5m2"', "inputs": '"edges"'}


def suite(folder, **changes):
    lines = [f"{key} = {value}" for key, value in (PLAIN | changes).items()]
    path = folder / "mine.toml"
    path.write_text("\n".join(["[[cases]]", *lines]))
    return path


@pytest.mark.parametrize(
    ("changes", "value"),
    [
        ({"op": '["extf", "truncf"]'}, "op extf"),
        ({"src": '["f32", "f4*"]'}, "src f4*"),
        ({"dst": '["e5m2", "f16"]'}, "dst f16"),
        ({"index": "[0, 3]"}, "index 3"),
        ({"scale_format": '["e8m0", "f32"]'}, "scale_format f32"),
        ({"profile": '["ocp", "gfx942"]'}, "profile gfx942"),
        ({"op": '"mx.quantize"', "rounding": '["nearest_even", "upward"]'}, "rounding upward"),
        ({"op": '"dot"', "src": '"e5m2"', "dst": '"f32"', "src2": '["e5m2", "f16"]'}, "src2 f16"),
    ],
)
def test_a_value_in_a_suite_that_selects_nothing_is_reported(tmp_path, changes, value):
    done = fpconform("list", "cases", "--suite", suite(tmp_path, **changes))
    assert done.stderr == f"{value} selected nothing, in [[cases]] number 1 of the suite mine\n"


@pytest.mark.slow
def test_every_command_says_so(tmp_path):
    path = suite(tmp_path, op='["extf", "truncf"]', src='"e2m1"', dst='"f16"')
    line = "op truncf selected nothing"
    assert line in check_backend("ml_dtypes", suite=path)
    assert check_backend("ml_dtypes", suite=path, require_all=True).exit_status == 1
    assert line in fpconform("generate", "--suite", path, "--emit=c", "-o", tmp_path / "out").stderr
    assert line in (tmp_path / "out/c/cases.c").read_text()
    path.write_text(path.read_text().replace("edges", "exhaustive"))
    results = ROOT / "examples/results/extf-f4E2M1FN-f16-ocp-nearest_even.csv"
    assert line in fpconform("verify", results, "--suite", path, "--require-all", status=1).stdout


@pytest.mark.parametrize("name", built_in_suites())
def test_built_in_suites_have_no_such_value(name):
    assert list(find_suite(name).selected_nothing()) == []


@pytest.mark.parametrize(
    ("targets", "operations"),
    [
        (["i8"], {"fptosi", "fptoui"}),
        (["i8", "e5m2"], {"fptosi", "truncf"}),
        (["f16"], {"extf", "scaling_extf"}),
    ],
)
def test_a_rounding_leaves_in_the_results_that_were_asked_for(targets, operations):
    done = fpconform("list", "cases", *(f"--dst={each}" for each in targets), "--rounding=upward")
    assert {line.partition("-")[0] for line in done.stdout.split()} >= operations
    assert done.stderr == ""
