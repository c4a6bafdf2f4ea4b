"""No earlier pass outlives a run that fails, and no failure costs a finished file."""

import json
import resource
import stat
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fpconform import InputError, check_backend
from support import ROOT, fpconform, refusal, run, sample

SELECT = ("--op=extf", "--src=e2m1", "--dst=f16")
CHECK = ("check", "ml_dtypes", *SELECT)
RESULTS = ROOT / "examples/results/extf-f4E2M1FN-f16-ocp-nearest_even.csv"
REPORTS = ("--json", "r.json", "--junit=r.xml", "--html", "r.html")


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def on_a_full_disk(*words, room):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    env = {"PYTHONDONTWRITEBYTECODE": 1}  # Python would leave its own files cut short.
    return fpconform(*words, process=True, status=2, env=env, preexec_fn=limit).stderr


@pytest.mark.parametrize(
    "words",
    [
        (*CHECK, "--shard=0/4"),
        (*CHECK, "--scale=1"),
        (*CHECK, "-j0"),
        (*CHECK, "--no-such-option"),
        (*CHECK, "--tool=a", "--tool=b"),
        (*CHECK, "--write-baseline", RESULTS),
        ("check",),
        ("verify", RESULTS, "--radix=3"),
        ("merge",),
    ],
    ids=lambda words: str(words[-1]).rpartition("/")[2],
)
def test_a_bad_option_leaves_no_earlier_pass(words):
    fpconform(*CHECK, *REPORTS)
    passed = Path("r.html").read_text()
    refusal(*words, *REPORTS)
    assert not json.loads(Path("r.json").read_text())["complete"]
    assert ElementTree.parse("r.xml").find("testsuite").get("errors") == "1"
    assert "extf-f4E2M1FN" in passed
    assert "extf-f4E2M1FN-f16-ml_dtypes" not in Path("r.html").read_text()


def test_nor_does_a_bad_keyword_value():
    assert check_backend("ml_dtypes", op="extf", src="e2m1", junit="r.xml")
    with pytest.raises(InputError, match="--shard"):
        check_backend("ml_dtypes", shard="0/4", junit="r.xml")
    assert "<error" in Path("r.xml").read_text()


@pytest.mark.parametrize("mistake", ["--dst=f32", "--timeout=soon"])
def test_nor_does_an_audit(mistake):
    words = ("audit", "--profile=ocp", "--dst=e2m1", "--json=a.json", "--html=a.html")
    fpconform(*words)
    refusal(*words, mistake)
    assert contents() == {"a.json": b"", "a.html": b""}
    fpconform(*words)


@pytest.mark.slow
def test_nor_does_a_full_disk():
    fpconform(*CHECK, *REPORTS)
    assert "cannot write" in on_a_full_disk(*CHECK, *REPORTS, room=100)
    assert contents() == {"r.json": b"", "r.xml": b"", "r.html": b""}
    fpconform(*CHECK, *REPORTS, "--resume")


def test_a_refused_command_line_spares_inputs_and_other_files():
    fpconform(*CHECK, "--json=r.json")
    Path("notes").write_text("mine")
    before = contents()
    refusal("merge", "r.json", "--json=r.json", "--junit=notes", "--html=new", "--no-such-option")
    refusal("diff", "--json", "r.json", "notes")
    fpconform(*CHECK, "--json=r.json", "--help")
    assert contents() == before


@pytest.mark.parametrize("change", ["--dst=f32", "--shard=0/4", "-j0", "--profile=none"])
def test_a_refused_resume_keeps_a_finished_report(change):
    fpconform(*CHECK, "--json=r.json")
    before = contents()
    refusal(*CHECK, "--json=r.json", "--resume", change)
    assert contents() == before


def test_an_accepted_resume_withdraws_a_finished_report():
    Path("mine.py").write_text(
        "import json, os, pathlib\n"
        "def backend(case, x):\n"
        "    if 'AGAIN' in os.environ:\n"
        "        assert not json.loads(pathlib.Path('r.json').read_text())['complete']\n"
        "    return x.astype('uint16') << 8\n"
    )
    words = ("check", "mine.py:backend", "--op=extf", "--src=e5m2", "--dst=f16", "--json=r.json")
    fpconform(*words)
    assert "1 passed" in fpconform(*words, "--resume", env={"AGAIN": 1}).stdout


@pytest.mark.slow
def test_the_target_of_a_link_is_replaced_whole_or_not_at_all():
    link, target = Path("link.toml"), Path("target.toml")
    link.symlink_to(target)
    fpconform(*CHECK, "--write-baseline", link)
    target.chmod(0o640)
    before = contents()
    more = ("check", "ml_dtypes", "--op=extf", "--write-baseline", link)
    assert "cannot write link.toml" in on_a_full_disk(*more, room=100)
    assert contents() == before
    fpconform(*more)
    assert link.is_symlink()
    assert "f8E5M2" in target.read_text()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_a_link_to_stdout_is_written_as_a_stream():
    Path("link").symlink_to("/dev/stdout")
    command = (sys.executable, "-m", "fpconform", *CHECK, "--junit=link")
    run("sh", "-c", '"$@" >> printed', "sh", *command)
    printed = Path("printed").read_text()
    assert "<testsuites>" in printed
    assert "Cases: 1 passed" in printed


def test_junit_has_only_what_jenkins_allows_in_a_test_case():
    select = ("--op=truncf", "--src=f32", "--dst=e4m3fn", "--dst=e2m1", "--suite=edges")
    fpconform("check", sample("no_negative_zero"), *select, "--junit=r.xml", status=1)
    cases = list(ElementTree.parse("r.xml").iter("testcase"))
    assert {each.tag for case in cases for each in case} == {"failure", "skipped", "system-out"}
    assert all("coverage: edges" in case.find("system-out").text for case in cases)
