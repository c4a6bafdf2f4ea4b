"""Fingerprints of backends that answer by a known policy."""

from dataclasses import fields, replace

import numpy as np
import pytest

from audit.subjects import with_freedom_used
from fpconform.audit.deviations import MOST_PER_PROBE
from fpconform.audit.fingerprint import infer
from fpconform.audit.notation import conversion_name
from fpconform.audit.observed import draft_profile, profile_text
from fpconform.audit.probes import answers_under, observe, probes
from fpconform.catalog.registry import PROFILES, find_profile
from fpconform.harness.answers import differ
from fpconform.harness.errors import DeclinedError
from fpconform.model.formats import BF16, F4E2M1FN, F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E8M0FNU
from fpconform.model.policy import SWITCHES, Policy
from fpconform.model.policy.choices import Outcome, SeedRule

# One of each kind: without NaN, with Inf, with two NaNs, with one, and without zero.
FORMATS = (F4E2M1FN, F8E5M2, F8E4M3FN, F8E4M3FNUZ, F8E8M0FNU)
PROBES = [probe for narrow in FORMATS for probe in probes(narrow)]


def answering_by(profile, operations=None):
    def call(case, operands):
        if operations and case.operation.name not in operations:
            raise DeclinedError
        want = replace(case, profile=profile).evaluate(operands)
        return with_freedom_used(want, case.layout.result_format)

    return call


def answer_alike(first, second):
    return not any(
        differ(
            *(probe.expected(each.policy_for(probe.case.target)) for each in (first, second))
        ).any()
        for probe in PROBES
    )


QUICK = ("mlir", "onnx-24", "gfx950-saturate")
NAMES = [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in PROFILES]


@pytest.mark.parametrize("name", NAMES)
def test_a_built_in_profile_is_recovered_from_its_answers(name, tmp_path):
    profile, call = PROFILES[name], answering_by(PROFILES[name])
    inferred = infer(observe(call, FORMATS), call)

    fingerprint = inferred.fingerprint
    assert name in (fingerprint.nearest, *fingerprint.equivalents)
    assert answer_alike(profile, PROFILES[fingerprint.nearest])
    assert fingerprint.summary == fingerprint.nearest
    for target, fit in inferred.fits.items():
        true = profile.policy_for(target)
        if target == BF16 and true.wide_overflow is Outcome.UNSPECIFIED:
            # Only products beyond f32's range overflow bf16, so either switch leaves them open.
            true = replace(true, products_beyond_f32=False)
        for switch, values in fit.values.items():
            assert getattr(true, switch) in values, (target.name, switch)
    for probe in PROBES:  # So what was not observed changes no answer.
        target = probe.case.target
        fitted, true = inferred.fits[target].policy, profile.policy_for(target)
        assert not differ(probe.expected(fitted), probe.expected(true)).any(), probe.case

    # `llvm` leaves overflow open, which a written profile takes for a fault.
    if not profile.chip and name != "llvm":
        path = tmp_path / "seen.toml"
        path.write_text(profile_text(draft_profile("seen", "backend", inferred), [], []))
        assert answer_alike(profile, find_profile(path))


def test_every_switch_of_conversions_can_be_observed():
    call = answering_by(PROFILES["ml_dtypes"].extend("own", "", seed_rule=SeedRule.TOP_BITS))
    switches = infer(observe(call, FORMATS), call).fingerprint.switches
    of_families = [name for name, switch in SWITCHES.items() if switch.family]
    asked_for = ["integer_inexact", "out_of_range_flags", *of_families]  # As test_switches does.
    assert [each.name for each in switches if not each.value] == asked_for
    assert [each.name for each in switches] == list(SWITCHES)
    assert {*SWITCHES, "of_families"} == {*of_families, *(each.name for each in fields(Policy))}


def test_a_switch_changes_no_answer_outside_its_scope():
    base = PROFILES["ml_dtypes"].policy
    tried = 0
    for probe in PROBES:
        policy = base
        for switch in SWITCHES.keys() - probe.switches:
            choices = reversed(SWITCHES[switch].choices)
            other = next((each for each in choices if each != base.value(switch)), None)
            policy, tried = policy.changed(**{switch: other}), tried + 1
        changed = answers_under(policy, probe.case, probe.operands)
        assert not differ(changed, answers_under(base, probe.case, probe.operands)).any()
    assert tried > len(PROBES)


def test_what_no_probe_exercised_is_not_guessed():
    call = answering_by(PROFILES["gfx1200"], ["extf"])
    switches = infer(observe(call, [F8E5M2]), call).fingerprint.switches
    observed = {each.name: each.formats for each in switches if each.value}
    assert observed.pop("nan_bits") == {"f32": "0xffc00000"}
    others = ("flush_inputs", "flush_outputs", "signed_zero", "canonical_nan", "nan_payload")
    assert observed == {name: {} for name in others}


def test_a_policy_of_no_built_in_profile_is_recovered_format_by_format():
    overrides = {"f8E5M2": {"overflow": Outcome.NAN}}
    switches = dict.fromkeys(("overflow", "nan", "wide_overflow"), Outcome.SATURATE)
    switches["products_beyond_f32"] = True
    call = answering_by(PROFILES["ocp"].extend("own", "", None, overrides, **switches))
    found = {
        each.name: each for each in infer(observe(call, FORMATS[:4]), call).fingerprint.switches
    }
    assert (found["overflow"].value, found["overflow"].formats) == ("saturate", {"f8E5M2": "nan"})
    assert (found["infinity"].value, found["nan"].value) == ("ieee", "saturate")
    assert (found["wide_overflow"].value, found["wide_overflow"].formats) == ("saturate", {})
    assert (found["products_beyond_f32"].value, found["products_beyond_f32"].formats) == (
        "true",
        {},
    )


def test_bisection_gives_up_on_random_answers():
    random = np.random.default_rng(0)

    def call(case, operands):
        if conversion_name(case) != "truncf f32 -> f4E2M1FN":
            raise DeclinedError
        return random.integers(0, 16, len(operands["x"]), np.uint8)

    fingerprint = infer(observe(call, [F4E2M1FN]), call).fingerprint
    assert len(fingerprint.exceptions) == MOST_PER_PROBE
    listed = fingerprint.summary.count("(truncf")
    assert fingerprint.summary.endswith(f"; and {MOST_PER_PROBE - listed} more")
