"""Stands in for `spike` and the program on it: it reads the same requests, and answers naively."""

import struct
import sys
from pathlib import Path
from types import SimpleNamespace

from naive import FORMATS, riscv
from naive.registers import words

RISCV_MACHINE = 243
NAMES = ("id", "op", "src", "dst", "profile", "rounding", "scale_format", "src2")


def rows_of_words(content, count):
    every = list(struct.unpack(f"<{len(content) // 4}I", content))
    length = len(every) // count
    return [every[row * length : (row + 1) * length] for row in range(count)]


def answers(case, count, x, old):
    rows = zip(rows_of_words(x, count), rows_of_words(old, count), strict=True)
    found = [riscv.answer(case, *row) for row in rows]
    if case.op.endswith(".flags"):
        return bytes(flags or 0 for flags in found)
    packed = [word for row in found for word in words(row, FORMATS[case.dst].width)]
    return struct.pack(f"<{len(packed)}I", *packed)


def serve(read, write):
    while head := read(88):
        _, index, saturates, count, _, *lengths, out_bytes = struct.unpack("<11Q", head)
        case = SimpleNamespace(**{name: read(64).rstrip(b"\0").decode() for name in NAMES})
        case.index, case.profile = index, "riscv-sat" if saturates else "riscv"
        *_, x, old = map(read, lengths)
        if case.op.startswith("riscv."):
            write(b"\0" + answers(case, count, x, old))
        elif any(x):
            sys.exit("error: the stand-in has crashed")
        else:
            write(bytes(1 + out_bytes))
        sys.stdout.flush()


if sys.argv[1] == "--help":
    print("Spike RISC-V ISA Simulator 0-stand-in", file=sys.stderr)
else:
    assert struct.unpack_from("<H", Path(sys.argv[-1]).read_bytes(), 18) == (RISCV_MACHINE,)
    serve(sys.stdin.buffer.read, sys.stdout.buffer.write)
