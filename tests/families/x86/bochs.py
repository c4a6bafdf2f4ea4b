"""Boots the C suite's firmware on Bochs."""

from pathlib import Path

import pytest

from support import ROOT, llvm_tool, run
from support.c import make

BOCHS = ROOT / ".toolchains/bochs"
BOARD = Path(__file__).parent / "board"
IMAGE_BYTES = (4 << 20) - (64 << 10)
MEMORY = 8 << 20
WITH_AVX10_2 = "-DAVX10_VERSION=2"

# The display must be a terminal: the other one is a VNC server.
SETTINGS = """
display_library: term
romimage: file=rom.bin, address=0xffc00000
vgaromimage: file="{root}/usr/share/vgabios/vgabios.bin"
cpu: model=sapphire_rapids, add_features="{features}"
megs: 64
port_e9_hack: enabled=1
sound: driver=dummy
speaker: enabled=0
panic: action=fatal
log: bochs.log
"""


class Machine:
    """Builds a suite's harness once, and each backend that it is given."""

    def __init__(self, suite, *variables):
        if not BOCHS.is_dir():
            pytest.skip("run `make toolchains`")
        llvm_tool("ld.lld")
        self.suite, self.variables = suite, variables
        self.source = (suite / "x86_backend.c").read_text()
        self.built = []
        run(llvm_tool("clang"), "-c", BOARD / "rom.S", "-o", "rom.o", cwd=suite)
        run(llvm_tool("llvm-objcopy"), "-Obinary", "-j.text", "rom.o", "boot.bin", cwd=suite)

    def boot(self, source=None, defines=WITH_AVX10_2, features="avx10_1 avx10_2"):
        """What the harness prints."""
        suite, root = self.suite, BOCHS / "root"
        image = self._build(source or self.source, defines)
        assert len(image) <= IMAGE_BYTES
        rom = image.ljust(IMAGE_BYTES, b"\0") + (suite / "boot.bin").read_bytes()
        (suite / "rom.bin").write_bytes(rom)
        (suite / "bochsrc").write_text(SETTINGS.format(root=root, features=features))
        (plugins,) = root.glob("usr/lib/*/bochs/plugins")
        done = run(
            *(BOCHS / "bin/bochs-bin", "-q", "-f", "bochsrc"),
            status=1,  # As it always is after a shutdown.
            env={"TERM": "dumb", "LTDL_LIBRARY_PATH": plugins},
            cwd=suite,
            input="",
            timeout=120,
        )
        assert "processor exception" not in done.stdout
        return done.stdout

    def _build(self, source, defines):
        (self.suite / "backend.c").write_text(source)
        make(
            self.suite,
            "harness",
            *(f"--assume-old={each.relative_to(self.suite)}" for each in self.built),
            *self.variables,
            f"CC={llvm_tool('clang')}",
            f"CFLAGS=-O2 -Wall -Wextra -Werror -DFPCONFORM_MEMORY={MEMORY} -I{BOARD} {defines}",
            f"LDFLAGS=-nostdlib -static -fuse-ld=lld -T {BOARD}/board.ld",
            "LDLIBS=",
            f"FIRMWARE={BOARD}/start.S {BOARD}/board.c",
            "BACKEND=backend.c",
        )
        objects = (self.suite / "build/objects").rglob("*.o")
        self.built = [each for each in objects if not each.name.startswith("backend")]
        return (self.suite / "build/harness").read_bytes()
