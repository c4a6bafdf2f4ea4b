"""The flags of integer casts and of subnormal inputs equal x86's, and those of Arm on QEMU.

Neither has these instructions for narrow formats, so each code runs as an f32 of its kind.
"""

import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from fpconform import expected
from model.probes import DTYPES
from support import llvm_tool, run, tool
from support.cpu import newest_qemu
from support.profiles import profile_file

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).with_name("status_register.c")
OPERATIONS = ("addf", "mulf", "divf", "sqrt", "fma", "extf", "fptosi", "fptoui")
OPERANDS = {"addf": "xy", "mulf": "xy", "divf": "xy", "fma": "xyz"}
SUBNORMAL = 0x20
# Of f8E5M2: zero, subnormals, 1, Inf, and a signalling and a quiet NaN.
KINDS = np.uint8([0x00, 0x01, 0x83, 0x3C, 0xBC, 0x7C, 0xFC, 0x7D, 0x7E])

MXCSR, DAZ, ROUNDING_SHIFT = 0x1F80, 0x40, 13
X86_ROUNDINGS = ("nearest_even", "downward", "upward", "toward_zero")
FZ, AH = 1 << 24, 1 << 1


@dataclass(frozen=True)
class Processor:
    command: tuple
    meanings: tuple[int, ...]
    """The flag for each bit of the status register."""

    def flags(self, folder, op, control, *operands):
        records = np.zeros((len(operands[0]), 5), "<u4")
        records[:, :2] = OPERATIONS.index(op), control
        records[:, 2 : 2 + len(operands)] = np.column_stack(operands)
        records.tofile(folder / "records")
        with (folder / "records").open("rb") as file:
            done = subprocess.run(self.command, stdin=file, capture_output=True, check=True)
        status = np.frombuffer(done.stdout, "<u4")
        return sum((status >> bit & 1) * flag for bit, flag in enumerate(self.meanings))


def built(folder, target):
    llvm_tool("ld.lld")
    options = ("-O1", "-nostdlib", "-static", "-fuse-ld=lld", f"--target={target}-linux-gnu")
    run(llvm_tool("clang"), *options, "-o", folder / "program", SOURCE)
    return folder / "program"


@pytest.fixture(scope="module")
def x86(tmp_path_factory):
    if platform.machine() != "x86_64" or " fma " not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this is no x86-64 processor with FMA")
    program = built(tmp_path_factory.mktemp("x86"), "x86_64")
    return Processor((program,), (0x10, SUBNORMAL, 0x08, 0x04, 0x02, 0x01))


def arm(folder, qemu):
    meanings = (0x10, 0x08, 0x04, 0x02, 0x01, 0, 0, SUBNORMAL)
    return Processor((qemu, "-cpu", "max", built(folder, "aarch64")), meanings)


def assert_same_integer_flags(processor, folder, op, control, rounding):
    seen = set()
    for name in ("f8E5M2", "f8E4M3FN", "f8E8M0FNU"):
        x = np.arange(1 if name == "f8E8M0FNU" else 0, 256, dtype=np.uint8)
        values = x.view(DTYPES[name]).astype(np.float32).view(np.uint32)
        want = expected(f"{op}.flags", name, "i32", x, rounding=rounding)
        assert not want.match.any()
        assert want.bits.tolist() == processor.flags(folder, op, control, values).tolist()
        seen.update(want.bits.tolist())
    assert seen == {0, 0x01, 0x10}


def of_the_same_kind(codes):
    """An f32 with each code's sign and mantissa, that is zero, subnormal, Inf or NaN if it is."""
    wide = codes.astype(np.uint32)
    field = wide >> 2 & 31
    exponent = np.select([field == 0, field == 31], np.uint32([0, 255]), field + 112)
    return wide >> 7 << 31 | exponent << 23 | (wide & 3) << 21


def assert_same_subnormal_flag(processor, folder, control, switches):
    profile = profile_file(folder, "f32", switches)
    for op in OPERATIONS[:-1]:
        names = OPERANDS.get(op, "x")
        codes = [grid.ravel() for grid in np.meshgrid(*[KINDS] * len(names))]
        operands = dict(zip(names, codes, strict=True))
        dst = "i32" if op == "fptosi" else "f32"
        want = expected(f"{op}.flags", "e5m2", dst, profile=profile, **operands)
        got = processor.flags(folder, op, control, *map(of_the_same_kind, codes))
        # The other flags depend on the range of the format.
        differs = ((want.bits ^ got) & (SUBNORMAL | 0x18) != 0) & (want.match == 0)
        assert not differs.any(), (op, [values[differs] for values in codes])


@pytest.mark.parametrize("rounding", X86_ROUNDINGS)
def test_casts_to_integers_on_x86(x86, tmp_path, rounding):
    control = MXCSR | X86_ROUNDINGS.index(rounding) << ROUNDING_SHIFT
    assert_same_integer_flags(x86, tmp_path, "fptosi", control, rounding)


@pytest.mark.parametrize("op", ["fptosi", "fptoui"])
def test_casts_to_integers_on_arm(tmp_path, op):
    assert_same_integer_flags(arm(tmp_path, tool("qemu-aarch64")), tmp_path, op, 0, "toward_zero")


@pytest.mark.parametrize("flushes", [False, True])
def test_used_is_x86s_denormal_flag(x86, tmp_path, flushes):
    switches = {"subnormal_flag": "used", "flush_inputs": flushes}
    assert_same_subnormal_flag(x86, tmp_path, MXCSR | DAZ * flushes, switches)


@pytest.mark.parametrize(
    ("control", "switches"),
    [(0, {"subnormal_flag": "never"}), (FZ, {"subnormal_flag": "always", "flush_inputs": True})],
)
def test_arms_input_denormal_flag(tmp_path, control, switches):
    assert_same_subnormal_flag(arm(tmp_path, tool("qemu-aarch64")), tmp_path, control, switches)


@pytest.mark.toolchains
def test_used_is_arms_flag_under_its_alternate_handling(tmp_path):
    processor = arm(tmp_path, newest_qemu())
    assert_same_subnormal_flag(processor, tmp_path, AH, {"subnormal_flag": "used"})
