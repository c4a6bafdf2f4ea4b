"""A backend with a policy passes its profile and no other, and `audit` writes that policy down."""

import os
import tomllib

import numpy as np
import pytest

import fpconform
from fpconform.catalog.registry import find_profile
from fpconform.model.formats import built_in_format
from support import fpconform as command
from support.profiles import profile_file

F32_TO_E4M3 = {"op": "truncf", "src": "f32", "dst": "f8E4M3FN"}
FLAGS = F32_TO_E4M3 | {"op": "truncf.flags"}
TO_INTEGER = {"op": "fptosi.flags", "src": "f8E4M3FN", "dst": "i8"}
SEEDED = F32_TO_E4M3 | {"rounding": "stochastic"}

# Switches, a case that shows them, and a rival. `ocp` is the rival unless it allows the answers.
POLICIES = [
    ({"flush_inputs": True}, {"op": "truncf", "src": "f16", "dst": "f8E5M2"}, {}),
    ({"flush_outputs": "after_rounding"}, F32_TO_E4M3, {}),
    ({"flush_outputs": "before_rounding"}, F32_TO_E4M3, {}),
    ({"signed_zero": False}, F32_TO_E4M3, {}),
    ({"canonical_nan": 0xFF}, F32_TO_E4M3, {"canonical_nan": 0x7F}),
    ({"nan_payload": True}, F32_TO_E4M3, {"nan_bits": 0x7F}),
    ({"seed_rule": "low_bits", "seed_bits": 8}, SEEDED, {"seed_rule": "low_bits"}),
    ({"seed_rule": "top_bits", "seed_bits": 12}, SEEDED, {"seed_rule": "top_bits"}),
    ({"tininess": "before_rounding"}, FLAGS, {}),
    ({"raises_flags": False}, FLAGS, {}),
    ({"invalid_nans": "none"}, FLAGS, {}),
    ({"infinity_flags": "invalid"}, FLAGS, {}),
    ({"subnormal_flag": "used"}, FLAGS, {"subnormal_flag": "never"}),
    ({"subnormal_flag": "always"}, TO_INTEGER, {"subnormal_flag": "used"}),
    ({"subnormal_flag": "always", "flush_inputs": True}, FLAGS, {"subnormal_flag": "used"}),
    ({"integer_inexact": False}, TO_INTEGER, {}),
    ({"out_of_range_flags": "overflow"}, TO_INTEGER, {}),
    ({"out_of_range_flags": "none"}, TO_INTEGER, {}),
    (
        {"e8m0_rounding": "ties_up", "e8m0_overflow": "saturate", "e8m0_infinity": "nan"},
        {"op": "truncf", "src": "f32", "dst": "f8E8M0FNU"},
        {"e8m0_rounding": "ties_up", "e8m0_overflow": "saturate"},
    ),
]
OPERATIONS = ("truncf", "extf", "convert", "truncf.flags", "fptosi.flags")


def following(profile):
    def backend(case, x, **operands):
        if case.op not in OPERATIONS:
            raise NotImplementedError
        options = {"profile": profile, "rounding": case.rounding}
        return fpconform.expected(case.op, case.src, case.dst, x, **options, **operands).bits

    return backend


def by_environment(case, x, **operands):
    return following(os.environ["CHIP"])(case, x, **operands)


def nan_differs_from_fnuz(case, x, **operands):
    """One NaN for every NaN result, but for a source that no probe has."""
    got = following("ocp")(case, x, **operands)
    if (case.src, case.dst) == ("f8E4M3FNUZ", "f8E4M3FN"):
        got[x == 0x80] = 0xFF
    return got


def rounds_twice(case, x, **operands):
    if (case.op, case.src) == ("truncf", "f64"):
        with np.errstate(all="ignore"):
            x = x.view(np.float64).astype(np.float32).astype(np.float64).view(np.uint64)
    return following("ocp")(case, x, **operands)


def name(value):
    return ",".join(f"{key}={each}" for key, each in value.items())


@pytest.mark.parametrize(("switches", "select", "rival"), POLICIES, ids=name)
def test_it_passes_its_own_profile_only(tmp_path, switches, select, rival):
    (tmp_path / "rival").mkdir()
    own = profile_file(tmp_path, select["dst"], switches)
    other = profile_file(tmp_path / "rival", select["dst"], rival)
    for unit in (own, other):
        for profile in (own, other):
            report = fpconform.check_backend(
                following(unit), profile=profile, suite="edges", **select
            )
            assert report.exit_status == (0 if unit == profile else 1), report


@pytest.mark.slow
@pytest.mark.parametrize(("switches", "select", "rival"), POLICIES, ids=name)
def test_audit_recovers_it(tmp_path, switches, select, rival):
    dst, seen = select["src" if select is TO_INTEGER else "dst"], tmp_path / "seen.toml"
    env = {"CHIP": profile_file(tmp_path, dst, switches)}
    backend = f"{__file__}:by_environment"
    command("audit", backend, "--dst", dst, "--write-profile", seen, env=env, status=None)
    policy = find_profile(seen).policy_for(built_in_format(dst))
    assert switches.items() <= policy.settings().items()
    assert "No switch explains" not in seen.read_text()


@pytest.mark.slow
def test_a_switch_of_integer_casts_is_written_for_the_format_that_they_read(tmp_path):
    chip, seen = tmp_path / "chip.toml", tmp_path / "seen.toml"
    chip.write_text('extends = "ocp"\n[from.f8E5M2]\ninteger_inexact = false')
    backend, env = f"{__file__}:by_environment", {"CHIP": chip}
    command("audit", backend, "--dst=e5m2", "--dst=e4m3fn", "--write-profile", seen, env=env)
    select = ("--op=fptosi.flags", "--src=e5m2", "--src=e4m3fn")
    command("check", backend, *select, env=env, status=1)
    command("check", backend, *select, "--profile", seen, env=env)


@pytest.mark.slow
def test_a_demand_that_a_table_refutes_is_not_written(tmp_path):
    seen, backend = tmp_path / "seen.toml", f"{__file__}:nan_differs_from_fnuz"
    done = command("audit", backend, "--dst=e4m3fn", "--write-profile", seen)
    assert "(f8E4M3FN: 0x7f)" in done.stdout
    assert "f8E4M3FN" not in tomllib.loads(seen.read_text())["formats"]
    command("check", backend, "--dst=e4m3fn", "--op=convert", "--profile", seen)


@pytest.mark.slow
def test_a_fault_between_the_probes_is_said(tmp_path):
    seen = tmp_path / "seen.toml"
    done = command("audit", f"{__file__}:rounds_twice", "--dst=e2m1", "--write-profile", seen)
    assert "It fails the written profile" in done.stdout
    assert "#   truncf f64 -> f4E2M1FN: |x| in (0.25, " in seen.read_text()


@pytest.mark.parametrize(
    ("switches", "dst", "cause"),
    [
        ({"flush_inputs": True}, "f8E5M2", "subnormal inputs not flushed"),
        ({"flush_outputs": "after_rounding"}, "f8E4M3FN", "subnormal outputs not flushed"),
        ({"signed_zero": False}, "f8E4M3FN", "zero keeps its sign"),
    ],
)
def test_a_switch_that_is_ignored_is_named_and_explained(tmp_path, switches, dst, cause):
    profile = profile_file(tmp_path, dst, switches)
    report = fpconform.check_backend(
        following("ocp"), profile=profile, op="truncf", src="f16", dst=dst
    )
    failures = report.cases[0]["failures"]
    assert {each["cause"] for each in failures} == {cause}
    text = command("explain", "truncf", "f16", dst, failures[0]["first"], "--profile", profile)
    assert f"{next(iter(switches))} = " in text.stdout
    assert f"result      {failures[0]['expected']}" in text.stdout
