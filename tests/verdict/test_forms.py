"""Every form gives the same verdict on the same misbehaviour, and none of them passes it."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpconform import Match, tables
from support import check, fpconform, run, run_pytest, slow
from support.c import generate, make

HERE = Path(__file__).parent
PYTHON, C = f"{HERE / 'misbehaving.py'}:backend", HERE / "misbehaving.c"
SELECT = (f"--suite={HERE / 'misbehaving.toml'}",)
E5M2 = ("--suite=edges", "--op=truncf", "--src=f16", "--dst=e5m2")
FORMS = ("check", "sweep", "pytest", "c", "c sweep")

ALWAYS_FAIL = (
    "declines NaN",
    "declines everything",
    "answers nothing",
    "exits at the start",
    "exits when asked",
    "exits in a call",
    "is wrong and exits at the end",
    "is wrong when asked",
    "is wrong when asked, and raises",
    "is wrong and fails later",
    "raises otherwise",
    "is off in one lane",
    "rounds away when it should not",
    "rounds only ties at random",
    "rounds negatives less often",
    "gives zeros a NaN scale",
    "has wrong scales and junk elements",
)
BASELINES = (None, "right", "raises")
"""The behaviour that a baseline was written from."""


class Forms:
    """Says whether a form passes a behaviour. Suites and baselines are made once."""

    def __init__(self, folder):
        self._folder = folder
        self._baseline, self._suite = cache(self._make_baseline), cache(self._make_suite)

    def passes(self, form, fault, baseline=None, *, require_all=False):
        options = {"env": {"FAULT": fault}, "status": None}
        flags = ["--require-all"] if require_all else []
        flags += ["--sweep"] if "sweep" in form else []
        if form.split()[0] == "c":
            suite = self._suite("c", baseline)
            passed = suite / "passed"
            passed.unlink(missing_ok=True)
            done = run(suite / "build/harness", *flags, "--passed", passed, cwd=suite, **options)
            return done.returncode == 0 and passed.exists()
        options["process"] = "exits" in fault
        if form == "pytest":
            return self._pytest(self._suite("pytest", baseline), flags, options)
        words = ("check", PYTHON, *SELECT, *flags, *self._baseline("python", baseline))
        return fpconform(*words, **options).returncode == 0

    def verified(self, fault):
        """What `verify` makes of the C suite's record."""
        suite, log = self._suite("c", None), self._folder / "record.log"
        words = (suite / "build/harness", "--record")
        log.write_text(run(*words, cwd=suite, env={"FAULT": fault}, status=None).stdout)
        return fpconform("verify", log, *SELECT, status=None)

    def _pytest(self, suite, flags, options):
        try:
            run_pytest(suite, "--backend", PYTHON, *flags, **{**options, "status": 0})
        except AssertionError:
            return False
        return True

    def _make_baseline(self, language, fault):
        if not fault:
            return ()
        path, backend = self._folder / f"{language}-{fault}.toml", PYTHON
        if language == "c":
            make(self._suite("c", None), "shared", f"BACKEND={C}", "BUILD=shared")
            backend = self._suite("c", None) / "shared/backend.so"
        words = ("check", backend, *SELECT, "--sweep", "--write-baseline", path)
        fpconform(*words, env={"FAULT": fault}, status=None, process=language == "c")
        return ("--baseline", path)

    def _make_suite(self, form, baseline):
        folder = self._folder / f"{form}-{baseline}"
        if form == "pytest":
            known = self._baseline("python", baseline)
            fpconform("generate", *SELECT, *known, "--emit=pytest", "-o", folder)
            return folder / "pytest"
        suite = generate(folder, *SELECT, *self._baseline("c", baseline))
        make(suite, "harness", f"BACKEND={C}")
        return suite


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    return Forms(tmp_path_factory.mktemp("forms"))


def quick_without_a_baseline(*baselines):
    return [slow(each) if each else each for each in baselines]


@pytest.mark.parametrize("baseline", quick_without_a_baseline(*BASELINES))
@pytest.mark.parametrize("fault", [slow(each) if "exits" in each else each for each in ALWAYS_FAIL])
def test_no_form_passes_a_misbehaving_backend(forms, fault, baseline):
    assert [form for form in FORMS if forms.passes(form, fault, baseline)] == []


@pytest.mark.parametrize("baseline", quick_without_a_baseline(*BASELINES))
def test_every_form_passes_the_backend_that_a_baseline_describes(forms, baseline):
    assert [form for form in FORMS if not forms.passes(form, baseline or "right", baseline)] == []


@pytest.mark.slow
def test_a_declined_case_fails_only_when_it_is_required(forms):
    for form in FORMS:
        assert forms.passes(form, "loses support"), form
        assert not forms.passes(form, "loses support", require_all=True), form
        assert forms.passes(form, "declines a shape"), form
        assert forms.passes(form, "right", require_all=True), form


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "baseline"),
    [
        ("loses support", "right"),
        ("declines a shape", "right"),
        ("right", "raises"),
        ("has wrong scales and junk elements", "has wrong scales"),
        ("rounds only ties at random", "rounds away when it should not"),
    ],
)
def test_any_change_from_a_baseline_fails(forms, fault, baseline):
    assert [form for form in FORMS if not forms.passes(form, baseline, baseline)] == []
    assert [form for form in FORMS if forms.passes(form, fault, baseline)] == []


@pytest.mark.slow
def test_every_form_says_when_no_entry_of_a_baseline_applied(tmp_path):
    other, own = tmp_path / "other.toml", tmp_path / "own.toml"
    fpconform("check", "ml_dtypes", "--op=extf", "--src=e2m1", "--write-baseline", other)
    select = ("--op=extf", "--src=e5m2", "--profile=ocp")
    fpconform("check", "ml_dtypes", *select, "--write-baseline", own)
    for baseline in (other, own):
        options, folder = (*select, "--baseline", baseline), tmp_path / baseline.stem
        fpconform("generate", *options, "--emit=pytest,c", "-o", folder)
        page = tmp_path / "report.html"
        outputs = [
            fpconform("check", "ml_dtypes", *options, "--html", page).stdout,
            page.read_text(),
            run_pytest(folder / "pytest"),
            make(folder / "c", "check").stdout,
        ]
        assert {"No entry of the baseline applied." in each for each in outputs} == {
            baseline == other
        }


@pytest.mark.parametrize(
    "fault", ["right", *ALWAYS_FAIL[ALWAYS_FAIL.index("is off in one lane") :]]
)
def test_a_record_gives_the_verdict_of_check(forms, fault):
    verified = forms.verified(fault)
    checked = fpconform(
        "check", PYTHON, *SELECT, env={"FAULT": fault}, status=int(fault != "right")
    )
    assert verified.returncode == checked.returncode
    assert verified.stdout.splitlines()[-2:] == checked.stdout.splitlines()[-2:]


def test_wrong_answers_stay_in_the_report_of_a_case_that_ends_in_an_error():
    env = {"FAULT": "is wrong and fails later"}
    output, (case,) = check(PYTHON, *E5M2, status=3, env=env)
    assert (case["status"], case["wrong"], case["failures"][0]["got"]) == ("error", 1, "0x01")
    assert "raised RuntimeError: busy" in output


@pytest.mark.slow
def test_make_fails_without_a_summary_and_names_the_backend_in_any_folder(tmp_path):
    suite = generate(tmp_path / "a b%c:(d'", *SELECT)
    assert "Backend: example_backend.c" in make(suite, "check", f"BACKNED={C}").stdout
    (suite.parent / "mine.c").write_bytes(C.read_bytes())
    backend = f"BACKEND={suite.parent / 'mine.c'}"
    assert "5 passed" in make(suite, "check", backend, env={"FAULT": "right"}).stdout
    done = make(suite, "check", backend, env={"FAULT": "exits at the start"}, status=2)
    assert "no summary" in done.stderr
    make(suite, "check", backend, "REQUIRE_ALL=1", env={"FAULT": "loses support"}, status=2)


((CASE, OPERANDS, WANT),) = tables(suite="edges", op="truncf", src="f16", dst="e5m2")
NUMBERS = np.flatnonzero(WANT.match == Match.EXACT).tolist()


@settings(max_examples=8)
@given(row=st.sampled_from(NUMBERS), flip=st.integers(1, 255))
def test_one_damaged_result_fails_in_every_form(forms, tmp_path_factory, row, flip):
    x = OPERANDS["x"]
    assert [form for form in FORMS if forms.passes(form, f"damages {x[row]} {flip}")] == []
    path = tmp_path_factory.mktemp("results") / f"{CASE.id}.npz"
    np.savez(path, x=x, result=np.where(x == x[row], WANT.bits ^ flip, WANT.bits))
    fpconform("verify", path, "--suite=edges", status=1)
