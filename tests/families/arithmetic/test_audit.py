"""`audit` infers the switches on which standards are silent, and writes them into a profile."""

import tomllib

import pytest

import fpconform
from support import fpconform as command
from support.profiles import profile_file

SETTLED = [
    ("f8E5M2", {"math_accuracy": "nearest", "minnum_signalling": "nan", "minnum_zeros": "ordered"}),
    ("f8E5M2", {"minnum_signalling": "number"}),
    ("f4E2M1FN", {"pole": "saturate"}),
    ("f4E2M1FN", {"pole": "zero"}),
]
UNIT = """
import fpconform

def backend(case, x, **operands):
    if case.rounding != "nearest_even" or case.op not in {operations}:
        raise NotImplementedError
    return fpconform.expected(case.op, case.src, case.dst, x, profile={profile!r}, **operands).bits
"""
OPERATIONS = ("truncf", "divf", "log", "exp", "minnumf", "maxnumf")


def written_profile(folder, source, narrow):
    (folder / "unit.py").write_text(source)
    path = folder / "seen.toml"
    command("audit", f"{folder}/unit.py:backend", "--dst", narrow, "--write-profile", path)
    return path


@pytest.mark.parametrize(("narrow", "switches"), SETTLED)
def test_audit_writes_down_what_a_unit_settles(tmp_path, narrow, switches):
    profile = str(profile_file(tmp_path, narrow, switches))
    path = written_profile(tmp_path, UNIT.format(profile=profile, operations=OPERATIONS), narrow)
    assert switches.items() <= tomllib.loads(path.read_text()).items()
    names = {"op": list(OPERATIONS[1:]), "src": narrow, "profile": path}
    assert fpconform.check_backend(f"{tmp_path}/unit.py:backend", **names).exit_status == 0


def test_one_farther_neighbour_leaves_the_accuracy_open(tmp_path):
    source = (
        UNIT.format(profile="ocp", operations=OPERATIONS)
        .replace("    return ", "    want = ")
        .replace(".bits\n", "\n")
    )
    source += "    is_off = (x == 0x3D) & (want.match == fpconform.Match.EITHER)\n"
    source += "    return want.bits * ~is_off + want.other * is_off\n"
    switches = tomllib.loads(written_profile(tmp_path, source, "f8E5M2").read_text())
    assert switches["math_accuracy"] == "either"


def test_a_backend_that_breaks_on_arithmetic_is_audited_as_before(tmp_path):
    source = UNIT.format(profile="ocp", operations=("truncf", "exp")).replace(
        "    return ", "    assert case.op != 'exp'\n    return "
    )
    switches = tomllib.loads(written_profile(tmp_path, source, "f8E5M2").read_text())
    assert "overflow" in switches
    assert "math_accuracy" not in switches
