"""What judges a backend in an audit, and how the page shows that columns differ."""

import json
from pathlib import Path

import pytest

from fpconform.audit.subject import split_profile
from report import vendor
from report.reading import text_of
from support import fpconform, refusal

PAGE = Path("audit.html")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    vendor.write_contract(tmp_path)
    monkeypatch.chdir(tmp_path)


def audit(*words, **how):
    """What it printed, on one line, and its columns."""
    named = [word if word.startswith("-") else f"{vendor.__file__}:{word}" for word in words]
    done = fpconform("audit", *named, "--dst=e4m3fn", "--html", PAGE, "--json=audit.json", **how)
    return " ".join(done.stdout.split()), json.loads(Path("audit.json").read_text())["columns"]


@pytest.mark.parametrize(
    ("word", "split"),
    [
        ("torch@OCP-sat", ("torch", "OCP-sat")),
        ("a@b/unit.py:f@ocp", ("a@b/unit.py:f", "ocp")),
        ("a@b/unit.py:f@missing.toml", ("a@b/unit.py:f", "missing.toml")),
        ("a@b/unit.py:f@c@d/own.toml", ("a@b/unit.py:f", "c@d/own.toml")),
        ("exec:ssh me@board run", ("exec:ssh me@board run", None)),
        ("@ocp", ("@ocp", None)),
    ],
)
def test_an_at_sign_splits_only_before_a_profile(word, split):
    Path("c@d").mkdir()
    Path("c@d/own.toml").touch()
    assert split_profile(word) == split


def test_a_named_profile_judges_whatever_the_backend_declares():
    _, (column,) = audit("claims_ocp@ocp-sat")
    assert (column["profiles"], column["vendor"]) == (["ocp-sat"], "")
    _, columns = audit("saturates@ocp", "saturates@ocp-sat", status=1)
    titles = [column["title"] for column in columns]
    assert titles == ["vendor.py:saturates ocp", "vendor.py:saturates ocp-sat"]
    assert "Some answers are forbidden" in text_of(PAGE, "verdict")
    audit("loses_zero@ocp-sat", status=1)


def test_a_bad_profile_is_refused():
    assert "did you mean ocp-sat?" in refusal("audit", "ml_dtypes@ocp-stat")
    assert "missing.toml: cannot read it" in refusal("audit", "ml_dtypes@missing.toml")


def test_the_judging_profile_is_not_written_over():
    fpconform("audit", "ml_dtypes", "--dst=e2m1", "--write-profile=seen.toml")
    assert "seen.toml" in refusal("audit", "ml_dtypes@seen.toml", "--write-profile=seen.toml")


def test_a_saturating_unit_that_declares_nothing_is_not_shown_as_faulty():
    printed, (column, _) = audit("saturates", "--profile=cuda-sat", status=1)
    assert "its answers conform to ocp-sat" in printed
    assert column["alternative"]["conforms"]
    assert "Conforms to ocp-sat" in text_of(PAGE, "verdict")
    assert "448 [1] as ocp-sat requires" in text_of(PAGE, "differ-f8E4M3FN")
    assert '<td class="forbidden' not in PAGE.read_text("utf-8")


def test_a_profile_among_the_columns_can_be_the_one_that_it_follows():
    _, columns = audit("chip", "--dst=e5m2", "--profile=n1.toml", status=1)
    assert columns[0]["alternative"]["profile"] == "acme-n1"
    assert "Conforms to acme-n1" in text_of(PAGE, "verdict")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("claims_ocp", "overflow (896)"),
        ("loses_zero", "-0 +0 -0 (0x80)"),
        ("wrong_between_the_edges", "forbidden answers to probes"),
        ("saturates_only_positives", "overflow (896)"),
        ("overflows_to_zero", "overflow (896)"),
    ],
)
def test_no_other_profile_excuses_a_fault(name, shown):
    audit(name, status=1)
    assert "Some answers are forbidden" in text_of(PAGE, "verdict")
    summary = text_of(PAGE, "summary")
    assert shown in summary
    assert ("overflow (896)" in summary) == (shown == "overflow (896)")


def test_rows_that_differ_come_first_and_empty_ones_are_left_out():
    audit("saturates@ocp-sat", "other_nan@ocp-sat", "--profile=gfx950", "--dst=e2m1")
    page = PAGE.read_text("utf-8")
    assert page.index('id="differ-f8E4M3FN"') < page.index('id="agree-f8E4M3FN"')
    differing, agreeing = (text_of(PAGE, f"{part}-f8E4M3FN") for part in ("differ", "agree"))
    assert "896 ✓ 448 [1] ✓ 448 [1] NaN 0x7f" in differing
    assert "✓ NaN 0x7f [1] ✓ NaN 0xff [1] NaN any code" in differing
    assert ("tie, odd below" in differing, "tie, odd below" in agreeing) == (False, True)
    assert "NaN out" not in differing + agreeing
    assert "overflow" in text_of(PAGE, "profiles-only-f4E2M1FN")
    assert "1 of 12 shared rows" in text_of(PAGE, "overview")
    audit("saturates@ocp-sat", "--dst=e2m1")
    assert "f4E2M1FN" not in PAGE.read_text("utf-8")
    assert "scale 255" not in PAGE.read_text("utf-8")


def test_a_profile_that_allows_either_zero_differs_from_neither():
    audit("--profile=nvfp4", "--profile=ocp")
    assert "-0 to +0" in text_of(PAGE, "agree-f8E4M3FN")
    assert not text_of(PAGE, "differ-f8E4M3FN")


def test_columns_carry_their_vendor_and_their_evidence():
    profiles = [f"--profile={name}" for name in ("gfx950", "x86", "hopper", "cuda-sat")]
    audit("chip@n1.toml", *profiles, "--dst=own_format.toml", "--title=N1 <i>")
    table = text_of(PAGE, "differ-f8E4M3FN")
    for heading in (
        "Acme <b> vendor.py:chip measured here judged by acme-n1",
        "AMD gfx950 not confirmed on hardware",
        "Intel x86 at second hand",
        "NVIDIA hopper repeats ocp",
    ):
        assert heading in table
    assert "may not have this one" not in table
    assert "For hopper, cuda-sat, the rules" in text_of(PAGE, "differ-acme_e3m3")
    assert "N1 &lt;i&gt;</h1>" in PAGE.read_text("utf-8")


def test_it_says_why_nothing_was_checked():
    printed, _ = audit("encodes_blocks", status=3)
    for text in (printed, text_of(PAGE, "summary")):
        for said in ("declined all that audit asks for", "only whole blocks", "mx.encode.*"):
            assert said in text
    assert "Nothing was checked" in text_of(PAGE, "verdict")
    printed, _ = audit("saturates@gfx942", status=3)
    assert "nothing was checked: gfx942" in printed
