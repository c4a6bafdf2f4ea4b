"""A family declares a switch in one place, and the rest of fpconform follows."""

import json
import pickle
from dataclasses import dataclass, replace
from unittest import mock

import numpy as np
import pytest

from families.toy.registration import registered
from fpconform import InputError, expected, tables
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import find_profile, register
from fpconform.families import Family
from fpconform.model.cases import Operation
from fpconform.model.conversion import Conversion
from fpconform.model.formats import F8E5M2
from fpconform.model.layout import Column, Layout
from fpconform.model.policy import SWITCHES, Policy
from fpconform.model.policy.choices import Choice
from fpconform.model.policy.declaration import FamilySwitches, family_switch
from support import fpconform


class Sign(Choice):
    KEPT = "kept"
    FLIPPED = "flipped"


@dataclass(frozen=True)
class CopySwitches(FamilySwitches):
    copied_sign: Sign = family_switch(
        "the sign of a copy", *Sign, into=lambda target: target == F8E5M2
    )


@dataclass(frozen=True, kw_only=True)
class Copy(Operation):
    def layout(self, case):
        return Layout({"x": Column(8, format=F8E5M2)}, F8E5M2)

    def evaluate(self, case, operands):
        flips = case.policy.of(CopySwitches).copied_sign is Sign.FLIPPED
        x = operands["x"] ^ 0x80 if flips else operands["x"]
        return Conversion(F8E5M2, F8E5M2, Policy())(x)


FAMILY = Family(
    operations=(Copy(name="toy.copy", summary="a copy", sources=(F8E5M2,), targets=(F8E5M2,)),),
    inputs=lambda case, coverage: {"x": np.arange(256, dtype=np.uint8)},
    switches=CopySwitches,
)
FLIPPED = 'copied_sign = "flipped"'


@pytest.fixture(autouse=True)
def family():
    with mock.patch.dict(SWITCHES), registered(FAMILY):
        yield


@pytest.fixture
def profile(tmp_path):
    def write(text):
        (tmp_path / "own.toml").write_text(f'extends = "ocp"\n{text}\n')
        return tmp_path / "own.toml"

    return write


@pytest.mark.parametrize(
    ("text", "value", "answer"),
    [
        ("", "kept", 0x3C),
        (FLIPPED, "flipped", 0xBC),
        (f"[formats.e5m2]\n{FLIPPED}", "flipped", 0xBC),
        (f'{FLIPPED}\n[formats.e5m2]\ncopied_sign = "kept"', "kept", 0x3C),
    ],
)
def test_a_profile_file_sets_it(profile, text, value, answer):
    path = profile(text)
    want = expected("toy.copy", "e5m2", "e5m2", np.uint8([0x3C]), profile=path)
    assert want.bits.tolist() == [answer]
    ((case, _, _),) = tables(op="toy.copy", profile=path)
    assert list(case.settings.items())[-1] == ("copied_sign", value)


def test_a_bad_value_or_format_is_refused(profile):
    with pytest.raises(InputError, match="kept, flipped"):
        find_profile(profile('copied_sign = "lost"'))
    with pytest.raises(InputError, match="no result in f16"):
        find_profile(profile(f"[formats.f16]\n{FLIPPED}"))


def test_explain_names_it(profile):
    done = fpconform("explain", "toy.copy", "e5m2", "e5m2", "1", "--profile", profile(FLIPPED))
    assert "copied_sign = flipped: the sign of a copy" in done.stdout


def test_it_reaches_workers_and_reports(profile):
    own = find_profile(profile(f"{FLIPPED}\naccumulator_bits = 20"))
    assert own.policy.of(CopySwitches) == CopySwitches(Sign.FLIPPED)
    assert pickle.loads(pickle.dumps(own)) == own
    stored = json.loads(json.dumps(Definitions.of((), [own]).tables()))
    assert Definitions.from_tables(stored).profile("own") == own


def test_a_default_that_is_spelt_out_changes_no_policy(profile):
    assert find_profile(profile('copied_sign = "kept"')).policy == Policy()


def test_a_name_cannot_be_declared_twice():
    with pytest.raises(ValueError, match="copied_sign"):
        register(replace(FAMILY, operations=()))
