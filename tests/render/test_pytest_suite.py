import pytest

from fpconform.harness.suite.stored import read_suite
from fpconform.render.data_files import data_file
from support import ROOT, fpconform, generic_cases, run, run_pytest, sample, slow
from support.backends import CASE

ID = "truncf-f32-f8E4M3FN-ocp-nearest_even"


def run_suite(out, *arguments, **options):
    # In a process, a module that hides fpconform shows that the suite does not need it.
    (out / "fpconform.py").write_text("raise ImportError")
    return run_pytest("pytest", *arguments, cwd=out, **options)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    fpconform("generate", *CASE, "--dst=e2m1", "--emit=pytest", "-o", folder)
    return folder


@pytest.mark.slow
def test_ml_dtypes_passes_the_whole_default_suite_under_xdist(tmp_path):
    fpconform("generate", "--emit=pytest", "-o", tmp_path)
    assert f"\n{generic_cases('exhaustive')} passed" in run_suite(tmp_path, "-n2", process=True)


def test_the_suite_and_its_default_backend_need_no_fpconform(out):
    assert "2 passed" in run_suite(out, process=True)


@pytest.mark.parametrize("name", ["right", "typed", "as_list", "other_nan", "scribbles"])
def test_a_right_backend_passes(out, name):
    assert "1 passed, 1 skipped" in run_suite(out, "--backend", sample(name))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("one_input", "x = 0x43e80000: got 0x7f, expected 0x7e"),
        ("one_lane", "x = 0x43e80000: got 0x7f, expected 0x7e"),
        ("short_calls", "x = 0x43e80000: got 0x7f, expected 0x7e"),
        ("routed", "1 failed, 1 passed"),
        ("no_negative_zero", "x in 0x80000000..0xba800000: got 0x0, expected 0x80"),
        ("saturating", "generate with --profile ocp-sat"),
        ("too_short", "returned shape"),
        ("floats", "returned an array of float32"),
        ("spare_bits", "spare bits"),
    ],
)
def test_a_wrong_backend_fails(out, name, message):
    assert message in run_suite(out, "--backend", sample(name), status=1)


@pytest.mark.parametrize("workers", [(), slow(("-n2",))])
def test_a_run_that_checks_nothing_fails(out, workers):
    output = run_suite(
        out, *workers, "--backend", sample("declines"), status=1, process=bool(workers)
    )
    assert "nothing was checked" in output


def test_unsupported_cases_are_one_line_and_no_letters(tmp_path):
    fpconform(
        "generate", "--op=extf", "--op=ptx.cvt", "--suite=smoke", "--emit=pytest", "-o", tmp_path
    )
    printed = run_suite(tmp_path)
    assert "s" not in printed.splitlines()[0]
    assert "unsupported cases; -rs says why" in printed
    assert "unsupported: ml_dtypes has no ptx.cvt" in run_suite(tmp_path, "-rs")


def test_a_missing_backend_is_a_usage_error(out):
    assert "none.py" in run_suite(out, "--backend", "none.py:backend", status=4)


def test_one_flipped_expected_bit_fails(tmp_path):
    fpconform("generate", *CASE, "--emit=pytest", "-o", tmp_path)
    (stored,) = read_suite(tmp_path / "pytest").cases
    expected = stored.table()[0].answer.bits
    expected[1000] ^= 1
    path = tmp_path / "pytest/data" / stored.columns["expected"].file
    path.write_bytes(data_file(expected).content)
    assert "1 of" in run_suite(tmp_path, status=1)
    path.write_bytes(path.read_bytes()[:-20])
    assert f"data/{path.name}: " in run_suite(tmp_path, status=1)


def test_the_generated_code_is_clean(out):
    ruff = pytest.importorskip("ruff", reason="ruff is not installed").find_ruff_bin()
    run(ruff, "check", "--no-cache", "--config", ROOT / "pyproject.toml", out / "pytest")
