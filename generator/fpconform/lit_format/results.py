"""What a test's tools did, and its wrong answers in decimal."""

import math
import re
import shlex
import struct
from collections.abc import Iterator, Mapping
from copy import copy
from functools import cached_property
from pathlib import Path

from lit.Test import PASS, Result, Test
from lit.TestRunner import getTempPaths

from . import EXECUTED, Json
from .llvm import INVERTED, Llvm

# Signal 13 is only a pipe that the next command closed.
CRASH = re.compile(r"Stack dump|PLEASE submit a bug report|exit status: -(?!13\b)\d")
WRONG = re.compile(r"^(x \w+(?:, \w+ \w+)*): got (\w+), expected ([\w.]+)$", re.MULTILINE)
WRONG_SUM = re.compile(r"(call \d+), x_row (\d+), y_row (\d+): got (\w+), expected ([\w.]+)")
TOTALS = re.compile(r"^checked (\d+)\nwrong (\d+)\ndigest (0x\w+)$", re.MULTILINE)
WRONG_ROWS = re.compile(r"^wrong rows (\d+) to (\d+)$", re.MULTILINE)
FUNCTION = re.compile(r"@from_(\w+)_to_(\w+)\(.*\n((?:    .*\n)*)")
UNFOLDED = re.compile(r"= (?:arith|math)\.(?!constant|bitcast|andi|cmpi)")
FOLDED = re.compile(r"arith\.constant (-?\d+) : i(\d+)")
WIDE = {"f16": ("<e", 0), "bf16": ("<f", 16), "f32": ("<f", 0), "f64": ("<d", 0)}
MOST_SHOWN = 32

WrongFolds = dict[str, tuple[int | None, str]]
"""By the operands' codes: the result, which is None if it did not fold, and the right one."""


class Outcome:
    """One run of a test. Make it before the test runs, and `read` the result afterwards."""

    def __init__(self, test: Test, source: str, llvm: Llvm) -> None:
        self.kind, self.source, self.llvm = test.path_in_suite[0], source, llvm
        self.runs_code = self.kind in EXECUTED
        self.is_lowering = not self.runs_code and self.kind != "fold"
        self._path = Path(test.getSourcePath())
        self.is_mlir = self._path.suffix == ".mlir"
        self._printed = Path(getTempPaths(test)[1] + ".tmp")
        self._printed.unlink(missing_ok=True)  # An earlier run's must not be taken for this one's.

    def read(self, result: Result) -> None:
        self.code, self.output, self.passed = result.code, result.output, result.code == PASS
        self.crashed = bool(CRASH.search(self.output))
        self._ended = self.passed or "FileCheck" in self.output.rpartition("# executed command:")[2]
        self.errors = "\n".join(re.findall(r"^# \| (.*)", self.output, re.MULTILINE))
        self.printed = self._printed.read_text(errors="replace") if self._printed.exists() else ""

    def of_route(self, route: str) -> "Outcome":
        """The part that is about one route of a test that has several."""
        part = copy(self)
        printed = re.split(r"^route (\S+)\n", self.printed, flags=re.MULTILINE)
        part.printed = dict(zip(printed[1::2], printed[2::2], strict=True)).get(route, "")
        part.passed = bool(part.totals and not part.totals[0])
        return part

    @cached_property
    def module(self) -> str:
        """The text that the first tool is given."""
        scalar = self._path.parent.parent / "execute" / self._path.name
        if self.runs_code and scalar != self._path and scalar.is_file():
            return scalar.read_text(encoding="utf-8") + self.source
        return self.source

    @property
    def totals(self) -> tuple[int, int] | None:
        """The count and the digest of the wrong answers, if the program ran to its end."""
        found = TOTALS.search(self.printed)
        if not found or not self._ended or self.crashed:
            return None
        whole = f"// CHECK: checked {found[1]}\n" in self.source
        return (int(found[2]), int(found[3], 16)) if whole else None

    @property
    def wrong_rows(self) -> list[int]:
        """The first and the last wrong row, if any. Only a table that has grown prints them."""
        found = WRONG_ROWS.search(self.printed)
        return list(map(int, found.groups())) if found and self.totals else []

    @cached_property
    def wrong_folds(self) -> WrongFolds:
        # LLVM 22 widens E8M0's NaN to a NaN with Inf's bits, which folds on only once read back.
        once = self.llvm.opt("-canonicalize", source=self.source).stdout
        twice = self.llvm.opt("-canonicalize", source=once).stdout
        wrong = {}
        for x, right, body in FUNCTION.findall(twice):
            found = None if UNFOLDED.search(body) else FOLDED.search(body)
            got = int(found[1]) % 2 ** int(found[2]) if found else None
            if not ("constant true" in body if right == "nan" else got == int(right, 16)):
                wrong[x] = got, right
        return wrong


def decimal(name: str, bits: int, values: Mapping[str, list[str]]) -> str:
    if name in values:
        return values[name][bits] if bits < len(values[name]) else "spare bits set"
    if name not in WIDE:  # An integer type, such as i8 or u32.
        top_bit = 1 << (int(name[1:]) - 1) if name[0] == "i" else 0
        return f"{(bits ^ top_bit) - top_bit:+}"
    layout, shift = WIDE[name]
    (value,) = struct.unpack_from(layout, (bits << shift).to_bytes(10, "little"))
    if math.isnan(value):
        return "NaN"
    return f"{value:+.{17 if name == 'f64' else 9}g}".replace("inf", "Inf")


def _operand_words(operands: Mapping[str, str]) -> Iterator[str]:
    """The operands as arguments of `fpconform explain`."""
    for name, code in operands.items():
        if name == "x":
            yield code
        elif name == "scale":
            yield from ("--scale", code)
        else:
            yield from ("--operand", f"{name}={code}")


def _wrong_answers(outcome: Outcome) -> Iterator[tuple[dict[str, str], str, str]]:
    """The operands by name, the result and the right answer of each wrong row."""
    if outcome.runs_code:
        for operands, got, right in WRONG.findall(outcome.printed):
            yield dict(re.findall(r"(\w+) (\w+)", operands)), got, right
        return
    for codes, (folded, right) in outcome.wrong_folds.items():
        got = "no constant" if folded is None else hex(folded)
        yield dict(zip("xyz", codes.split("_"), strict=False)), got, right


def explanation(outcome: Outcome, case: Json, values: Mapping[str, list[str]], route: str) -> str:
    """The lines that end a failure's output."""

    def shown(role: str, text: str) -> str:
        if not text.startswith("0x"):
            return "NaN" if text.lower() == "nan" else text
        least, is_range, greatest = text.partition("..")
        if is_range:
            return f"a number from {shown(role, least)} to {shown(role, greatest)}"
        return f"{text} ({decimal(case[role], int(text, 16), values)})"

    wrong = list(_wrong_answers(outcome))
    lines = []
    for operands, got, expected in wrong[:MOST_SHOWN]:
        inputs = ", ".join(
            f"{name}{' ' if name == 'scale' else ' = '}{shown(name, code)}"
            for name, code in operands.items()
        )
        lines.append(f"{inputs}: got {shown('result', got)}, expected {shown('result', expected)}")
    for call, row, column, got, expected in WRONG_SUM.findall(outcome.printed):
        place = f"{call}, row {row}, column {column}"
        lines.append(f"{place}: got {shown('result', got)}, expected {shown('result', expected)}")
    if not lines:
        return ""
    if route == "round-trip":
        lines.append(f"Where every bit differs, {INVERTED}.")
    if "explain" in case:
        command, options = case["explain"]
        words = [*command, *_operand_words(wrong[0][0]), *options]
        lines.append(f"To see why: {shlex.join(words)}")
    heading = f"Wrong answers on the route {route}" if route else "Wrong answers"
    return f"\n{heading}:\n" + "".join(f"  {line}\n" for line in lines)
