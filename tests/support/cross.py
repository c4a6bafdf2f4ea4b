"""make's variables for building the C suite for other processors, and running it under QEMU."""

from pathlib import Path

import pytest

from support import ROOT, llvm_tool, run, tool

BOARD = ROOT / "examples/c/cortex_m"
WARNINGS = "-Wall -Wextra -Werror"


def _arm_gcc():
    compiler = tool("arm-none-eabi-gcc")
    if not Path(run(compiler, "-print-file-name=librdimon.a").stdout.strip()).is_absolute():
        pytest.skip("libnewlib-arm-none-eabi is not installed")
    return compiler


def newlib():
    """32-bit Arm, hosted on newlib-nano, whose printf has neither %zu nor %llu."""
    return {
        "CC": _arm_gcc(),
        "CFLAGS": f"-O1 {WARNINGS} -pedantic",
        "LDFLAGS": "--specs=nano.specs --specs=rdimon.specs",
        "RUN": tool("qemu-arm"),
    }


def powerpc():
    """Big-endian Linux."""
    llvm_tool("ld.lld")
    if not Path("/usr/powerpc-linux-gnu/lib/libc.a").exists():
        pytest.skip("libc6-dev-powerpc-cross is not installed")
    return {
        "CC": f"{llvm_tool('clang')} --target=powerpc-linux-gnu",
        "CFLAGS": f"-O1 {WARNINGS} -pedantic",
        "LDFLAGS": "-static -fuse-ld=lld",
        "RUN": tool("qemu-ppc"),
    }


def cortex_m(machine="lm3s6965evb"):
    """Firmware with no operating system. The default machine has just 64 KB of RAM."""
    emulator = f"{tool('qemu-system-arm')} -M {machine} -display none -semihosting -kernel"
    return {
        "CC": _arm_gcc(),
        "CFLAGS": f"-mcpu=cortex-m3 -Os {WARNINGS}",
        "LDFLAGS": f"-nostartfiles --specs=nano.specs -T {BOARD}/board.ld",
        "FIRMWARE": BOARD / "board.c",
        "RUN": emulator,
    }


def variables(target, **changes):
    return [f"{name}={value}" for name, value in (target | changes).items()]
