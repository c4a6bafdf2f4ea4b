"""The HTML report states what the backend was held to."""

import hashlib
import json
import re
import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pytest

from fpconform.audit.edges import generic_edges
from fpconform.catalog.registry import FAMILIES, PROFILES
from fpconform.model.formats import BUILT_IN, Subnormals
from fpconform.model.policy import SWITCHES
from fpconform.model.profiles.profile import OCP, Provenance
from fpconform.report.html.contract import differences
from fpconform.report.html.meanings import (
    edge_meaning,
    evidence_of,
    format_meaning,
    meanings,
    value_meaning,
)
from report import vendor
from report.reading import text_of
from support import ROOT, fpconform

CHIP, SATURATES = (f"{vendor.__file__}:{name}" for name in ("chip", "saturates"))
CONTRACT_FILES = ("claims.toml", "n1.toml", "own_format.toml", "own_instruction.toml")
PAGE = Path("report.html")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    vendor.write_contract(tmp_path)
    monkeypatch.chdir(tmp_path)


def check(*options, backend=CHIP, **how):
    fpconform("check", backend, *options, "--html", PAGE, **how)


def sha256(name):
    return hashlib.sha256(Path(name).read_bytes()).hexdigest()


def test_it_states_the_source_the_switches_and_the_own_definitions():
    check("--suite=claims.toml")
    contract = text_of(PAGE, "contract")
    for stated in (
        "All that the N1 claims",
        "Vendor Acme <b> Source The N1's manual, <i>section</i> 7",
        "overflow a finite value past the largest saturate: the largest value",
        "into f8E5M2, ieee: Inf;",
        "otherwise, saturate:",
        "into f8E5M2, 0x7e",
        "from f16, true: yes",
        "acme_e3m3 A float of 7 bits: a sign, 3 of exponent with the bias 4, and 3 of mantissa",
        "Own instruction acme.cvt_pk",
        "source 1, scale 4, destination 2",
        *(f"{name} SHA-256 {sha256(name)}" for name in CONTRACT_FILES),
    ):
        assert stated in contract
    named = {name for name in SWITCHES if f"<code>{name}</code><small>" in PAGE.read_text("utf-8")}
    assert named == {"overflow", "infinity", "canonical_nan", "flush_inputs"}


def test_merge_states_the_same_contract_without_its_files():
    check("--suite=claims.toml", "--title=The N1", "--json=whole.json")
    whole, gaps = text_of(PAGE, "contract"), text_of(PAGE, "not-tested")
    check("--suite=claims.toml", "--op=truncf", "--title=The N1", "--json=casts.json")
    assert "2 cases of the suite that this run left out" in text_of(PAGE, "not-tested")
    check("--suite=claims.toml", "--op=own_instruction.toml", "--json=packed.json")
    for name in CONTRACT_FILES:
        Path(name).unlink()
    fpconform("merge", "whole.json", "--html", PAGE)
    assert text_of(PAGE, "contract") == whole
    fpconform("merge", "packed.json", "casts.json", "--html", PAGE)
    assert text_of(PAGE, "not-tested") == gaps
    assert "The N1</h1>" in PAGE.read_text("utf-8")


def test_verify_states_the_profile_and_does_not_require_the_default_suite():
    (results,) = (ROOT / "examples/results").glob("*.csv")
    shutil.copy(results, results.name.replace("ocp", "acme-n1"))
    fpconform("verify", *Path().glob("*.csv"), "--profile=n1.toml", "--html", PAGE)
    assert sha256("n1.toml") in text_of(PAGE, "contract")
    assert sha256(results) in text_of(PAGE, "under-test")
    assert "no results file" in text_of(PAGE, "outside")
    assert "no results file" not in text_of(PAGE, "not-tested")
    assert "no results file are not claimed" in text_of(PAGE, "summary")
    for selection in ("--op=extf", "--suite=exhaustive"):
        fpconform("verify", results, selection, "--html", PAGE)
        assert "no results file" in text_of(PAGE, "not-tested")


def test_a_report_of_an_earlier_release_says_what_it_lacks():
    fpconform("merge", ROOT / "tests/released/files/0.2.0/report.json", "--html", PAGE, status=None)
    assert "fpconform 0.2.0" in text_of(PAGE, "tester")
    assert "Profile " in text_of(PAGE, "contract")


def test_it_has_a_title_lines_to_sign_and_two_kinds_of_version():
    title = "N1 <script>" + "x" * 5000
    check("--suite=claims.toml", "--title", title, "--json=report.json")
    check("--suite=claims.toml", "--title", title, "--json=report.json")  # It knows its own page.
    page = PAGE.read_text("utf-8")
    assert "N1 &lt;script&gt;xxx" in page
    assert "<script>" not in page
    signatures = text_of(PAGE, "signatures")
    assert json.loads(Path("report.json").read_text())["checksum"] in signatures
    assert "Signature Date Tested by Approved by" in signatures
    theirs, ours = text_of(PAGE, "under-test"), text_of(PAGE, "tester")
    assert ("firmware 7.7.7" in theirs, "7.7.7" in ours) == (True, False)
    assert (version("fpconform") in theirs, version("fpconform") in ours) == (False, True)


def test_a_suite_file_decides_what_counts_as_not_tested():
    check("--suite=claims.toml")
    gaps = text_of(PAGE, "not-tested")
    assert "acme.cvt_pk from f32 to f8E4M3FN " in gaps
    assert "to f8E5M2 with the index 1, 2, 3, 4, 6, 7" in gaps
    assert "toward_zero" not in PAGE.read_text("utf-8")


def test_with_a_built_in_suite_only_what_was_named_or_answered_is_in_the_contract():
    select = ("--suite=edges", "--profile=ocp-sat", "--src=f16", "--dst=e5m2")
    check(*select, backend=SATURATES)
    assert "unsupported" not in text_of(PAGE, "not-tested")
    assert "rounding" not in text_of(PAGE, "not-tested")
    for name in ("scaling_truncf", "toward_zero"):
        assert name in text_of(PAGE, "outside")
    check(*select, "--op=truncf", "--dst=e2m1", backend=SATURATES)
    assert "1 unsupported: it lacks the format" in text_of(PAGE, "not-tested")
    check(*select, "--require-all", backend=SATURATES, status=1)
    assert "declined" not in text_of(PAGE, "outside")


def test_a_chips_instructions_are_claimed_only_under_its_profile():
    select = ("--suite=edges", "--src=f32", "--dst=e5m2")
    check(*select, backend="ml_dtypes")
    assert "amdgpu.*" in text_of(PAGE, "outside")
    assert "amdgpu" not in text_of(PAGE, "not-tested")
    check(*select, "--profile=gfx950", backend="ml_dtypes", status=None)
    assert "amdgpu" in text_of(PAGE, "not-tested")


def test_a_failing_report_names_the_profile_that_would_pass():
    check("--suite=edges", "--op=truncf", "--src=f16", "--dst=e5m2", backend=SATURATES, status=1)
    assert "all are right under the profile ocp-sat" in text_of(PAGE, "advice")


def test_it_explains_the_terms_that_it_uses_and_no_others():
    check("--suite=claims.toml")
    terms = set(re.findall(r"<div><dt>(.*?)</dt>", PAGE.read_text("utf-8")))
    assert terms >= {"route", "profile", "exhaustive", "edges", "unspecified", "nearest_even"}
    assert terms >= {"truncf", "acme.cvt_pk", "f16", "f8E5M2", "acme_e3m3", "mantissa"}
    assert not terms & {"shard", "stochastic", "extf", "f4E2M1FN"}


@pytest.mark.parametrize("profile", PROFILES.values(), ids=list(PROFILES))
def test_the_stated_differences_give_back_the_profile(profile):
    stated = {difference.switch: difference.settings for difference in differences(profile, ())}
    for kind in BUILT_IN.values():
        policy = profile.policy_for(kind)
        for name, switch in SWITCHES.items():
            values = [
                value
                for value, scope in stated.get(name, [])
                if not scope or kind.name in scope.replace(",", "").split()
            ]
            values.append(switch.spelling(OCP.policy.value(name)))
            assert values[0] == switch.spelling(policy.value(name)), (kind.name, name)


def test_every_value_row_key_and_kind_of_evidence_has_its_meaning():
    values = [
        (name, switch.spelling(value))
        for name, switch in SWITCHES.items()
        for value in switch.choices
    ]
    assert [pair for pair in values if not (pair[1].isdigit() or value_meaning(*pair))] == []
    narrow = [kind for kind in BUILT_IN.values() if kind.is_narrow]
    edges = [edge for kind in narrow for edge in generic_edges(kind)]
    edges += [edge for kind in narrow for family in FAMILIES for edge in family.edges(kind)]
    assert {edge.name for edge in edges if not edge_meaning(edge.name)} == set()
    assert all(evidence_of(kind.value).meaning for kind in Provenance)
    check("--op=own_instruction.toml", "--suite=edges", "--profile=n1.toml", "--json=report.json")
    (keys,) = json.loads(Path("report.json").read_text())["definitions"]["operations"].values()
    assert keys.keys() <= meanings("instruction").keys()


def test_only_the_standards_own_profiles_have_its_name_as_their_vendor():
    assert all(profile.vendor for profile in PROFILES.values())
    assert [name for name in PROFILES if PROFILES[name].vendor == "OCP"] == ["ocp", "ocp-sat"]


def test_a_format_without_subnormals_is_described_as_such():
    plain = BUILT_IN["f8E4M3FN"]
    assert "subnormal" not in format_meaning(plain)
    for kind in (Subnormals.ZERO, Subnormals.NORMAL):
        assert "has no subnormals" in format_meaning(replace(plain, subnormals=kind))
