"""The systems that a family's kernels are compiled for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    family: str

    start: str
    """The template that connects the program to its system."""

    options: tuple[str, ...]
    """clang's options for it."""

    link_options: tuple[str, ...] = ()


_RISCV = ("-march=rv64gc", "-mno-relax")

ARM_LINUX = Target("arm", "start_arm", ("--target=aarch64-linux-gnu",))
RISCV_LINUX = Target("riscv", "start_riscv", ("--target=riscv64-linux-gnu", *_RISCV))
SPIKE = Target(
    "riscv",
    "start_spike",
    ("--target=riscv64-unknown-elf", *_RISCV, "-mcmodel=medany"),
    ("-Wl,--image-base=0x80000000",),
)
