from dataclasses import replace

import pytest

from fpconform import InputError
from fpconform.catalog import registry
from fpconform.catalog.registry import OPERATIONS
from fpconform.catalog.selection import Selection
from fpconform.families import Family
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.coverage import Coverage


def select(**options):
    values = {name: tuple(map(str, text.split())) for name, text in options.items()}
    return {case.id: coverage for case, coverage in Selection(**values).cases([OCP])}


@pytest.mark.parametrize("suite", ["exhaustive", "edges", "smoke"])
def test_each_suite_has_every_operation_by_default_or_on_request(suite):
    later = {name for name, each in OPERATIONS.items() if not each.by_default}
    assert later >= {"truncf.flags", "extf.flags", "convert.flags"}
    assert {name.split("-")[0] for name in select(suite=suite)} == set(OPERATIONS) - later
    for name in later:
        assert {each.value for each in select(suite=suite, op=name).values()} == {suite}


def test_a_star_keeps_its_meaning_and_the_suite_all_has_the_rest():
    assert select(op="*") == select()
    assert not [name for name in select() if "f7E4M3FNU" in name]
    everything = select(suite="all")
    assert {name.split("-")[0] for name in everything} == set(OPERATIONS)
    assert "truncf.flags-f32-f7E4M3FNU-ocp-to_odd" in everything


def test_a_profile_of_one_family_brings_its_operations(monkeypatch):
    operation = replace(OPERATIONS["truncf"], name="acme.cvt", by_default=False)
    profile = OCP.extend("acme", "")
    family = Family(operations=(operation,), profiles=(profile,), inputs=None)
    monkeypatch.setattr(registry, "FAMILIES", [*registry.FAMILIES, family])
    monkeypatch.setitem(OPERATIONS, operation.name, operation)
    monkeypatch.setitem(registry.PROFILES, profile.name, profile)
    assert "acme.cvt-f32-f8E5M2-acme-nearest_even" in select(profile="acme", dst="e5m2")
    assert not [name for name in select(profile="ocp", dst="e5m2") if "acme" in name]


def test_ids_hold_all_that_changes_an_answer():
    assert list(select(op="scaling_truncf", src="FLOAT", dst="e2m1", rounding="upward")) == [
        "scaling_truncf-f32-f4E2M1FN-ocp-upward",
        "scaling_truncf-f32-f4E2M1FN-ocp-upward-f32",
    ]
    assert list(select(op="amdgpu.ext_packed_fp8.pair", src="e5m2fnuz")) == [
        "amdgpu.ext_packed_fp8.pair-f8E5M2FNUZ-f32-gfx942-nearest_even-i0",
        "amdgpu.ext_packed_fp8.pair-f8E5M2FNUZ-f32-gfx942-nearest_even-i1",
    ]


def test_rounding_applies_to_narrowings_unless_a_widening_is_named():
    operations = {name.split("-")[0] for name in select(rounding="downward")}
    assert operations == {"truncf", "convert", "scaling_truncf"}
    assert len(select(op="extf", rounding="downward")) == 48


def test_a_case_in_two_suites_gets_the_wider_inputs():
    chosen = select(suite="smoke edges", op="extf", src="e2m1")
    assert chosen["extf-f4E2M1FN-f32-ocp-nearest_even"] is Coverage.SMOKE
    assert chosen["extf-f4E2M1FN-f16-ocp-nearest_even"] is Coverage.EDGES


def test_a_users_suite_as_windows_saves_it(tmp_path):
    (tmp_path / "ours.toml").write_text('extends = "ocp-sat"')
    text = '[[cases]]\nOp = "TRUNCF"\nsrc = " f32 "\ndst = ["e5m2"]\nprofile = "ours.toml"\n'
    (tmp_path / "suite.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    chosen = select(suite=str(tmp_path / "suite.toml"))
    assert chosen == {"truncf-f32-f8E5M2-ours-nearest_even": Coverage.EXHAUSTIVE}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", r"needs one or more \[\[cases\]\]"),
        (b"[[cases]\n", "not valid TOML.*line 1"),
        (b"\n# \xe9", "line 2 is not UTF-8"),
        (b"#" * 2**21, "limit of 1 MiB"),
        (b"schema = 2", "too old"),
        (b"cases = [1]", "expected a table"),
        (b'[[cases]]\nsrc = "f32"', "op is missing"),
        (b'[[cases]]\nop = "extf"\n[[cases]]\nopp = "extf"', "number 2.*did you mean op"),
        (b'[[cases]]\nop = "extf"\nOP = "truncf"', "op is given twice"),
        (b"[[cases]]\nop = []", "op must be a name"),
        (b'[[cases]]\nop = "*"\nindex = true', "index must be a number"),
        (b'[[cases]]\nop = "extf"\nsrc = "f32"', "no operation has these"),
        (b'[[cases]]\nop = "extf"\ninputs = "edge"', "did you mean edges"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_suite_names_its_file_and_fault(tmp_path, text, message):
    (tmp_path / "broken.toml").write_bytes(text)
    with pytest.raises(InputError, match=f"broken.toml: .*{message}"):
        select(suite=str(tmp_path / "broken.toml"))
