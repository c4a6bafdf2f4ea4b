"""Runs LLVM IR for an AMD GPU on the host, with the model in place of the instructions.

Each intrinsic becomes a stub that records its operands on a tape, and returns what the tape holds
for that call. The model answers a whole tape at once, and the kernel runs again, until no operand
changes. Row i of the kernel's loop is lane i of the waves.
"""

import ctypes
import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import ceil

import numpy as np

from fpconform_runners.common.templates import render
from fpconform_runners.llvm.native import Library, call
from fpconform_runners.mlir import toolchain
from fpconform_runners.mlir.amdgpu.intrinsics import IntrinsicModel, find_model
from fpconform_runners.mlir.amdgpu.undefined import SWITCH, LlvmType, with_chosen_values
from fpconform_runners.mlir.lanes import Bits

_PREFIX = "llvm.amdgcn.cvt."
_DECLARATION = re.compile(rf"^declare (.+) @{_PREFIX}([\w.]+)\((.*)\).*$", re.MULTILINE)
_FUNCTION_BODY = re.compile(r"^define .*?^}", re.MULTILINE | re.DOTALL)
_BRANCH = re.compile(r"^ +(?:br|switch) ", re.MULTILINE)
_ATTRIBUTES = re.compile(r" (immarg|noundef|range\(.*?\))")
_INDEX_WEIGHTS = np.array([1, 4], np.uint32)
_MOST_RUNS = 16
_REMEMBERED_BYTES = 1 << 23
_MOST_RECORDS_KEPT = 1 << 14
_READS_OTHER_LANES = "scale."  # The prefix of those intrinsics' names.


def _words(llvm_type: str) -> int:
    return ceil(LlvmType.parse(llvm_type).bits / 32)


@dataclass(frozen=True)
class Stub:
    name: str
    result: str
    parameters: tuple[str, ...]
    roles: tuple[str, ...]

    sites: int
    """How often the kernel calls it for one row."""

    @cached_property
    def offsets(self) -> dict[int, int]:
        """The first word of each operand in a record.

        `old` is merged in by the stub, under a mask that follows the answer. It is often an
        earlier call's result, and would cost one more run for each link of such a chain.
        """
        numbers = [number for number, role in enumerate(self.roles) if role != "old"]
        sizes = [_words(self.parameters[number]) for number in numbers]
        return {number: sum(sizes[:place]) for place, number in enumerate(numbers)}

    @cached_property
    def columns(self) -> dict[str, int | slice]:
        """The word or words of each role in a record."""
        spans: dict[str, tuple[int, int]] = {}
        for number, offset in self.offsets.items():
            role = self.roles[number]
            start = spans[role][0] if role in spans else offset
            spans[role] = (start, offset + _words(self.parameters[number]))
        return {
            role: start if stop - start == 1 else slice(start, stop)
            for role, (start, stop) in spans.items()
        }

    @cached_property
    def record_words(self) -> int:
        return sum(_words(self.parameters[number]) for number in self.offsets)

    @cached_property
    def answer_words(self) -> int:
        mask_words = 1 if "old" in self.roles else 0
        return _words(self.result) + mask_words


class _Tape:
    """One intrinsic's calls, as (rows, sites, words)."""

    def __init__(self, library: Library, stub: Stub, model: IntrinsicModel, rows: int) -> None:
        self.stub, self.model = stub, model
        self.header = (ctypes.c_uint64 * 4).in_dll(
            library.whole, f"{library.prefix}tape.{stub.name}"
        )
        self.records = np.zeros((rows, stub.sites, stub.record_words), np.uint32)
        self.answers = np.zeros((2, rows, stub.sites, stub.answer_words), np.uint32)
        self.answered: Bits | None = None

    def rewind(self, choice: int) -> None:
        capacity = len(self.records) * self.stub.sites
        self.header[:] = [self.records.ctypes.data, self.answers[choice].ctypes.data, 0, capacity]

    def answer(self) -> bool:
        """Ask the model if the operands have changed. Returns whether they had."""
        _, _, calls, capacity = self.header
        if calls != capacity:
            raise RuntimeError(f"{self.stub.name} was called {calls} times, not {capacity}")
        if self.answered is not None and np.array_equal(self.answered, self.records):
            return False
        self.answered = self.records.copy()
        columns = self.stub.columns
        indices = np.zeros(self.stub.sites, np.uint32)
        if "index" in columns:
            parts = self.records[0, :, columns["index"]].reshape(self.stub.sites, -1)
            indices = parts @ _INDEX_WEIGHTS[: parts.shape[1]]
        for index in set(indices.tolist()):
            sites = np.flatnonzero(indices == index)
            # Site by site, so that the lanes of a wave stay together.
            records = self.records.swapaxes(0, 1)[sites].reshape(-1, self.stub.record_words)
            words = self._cached_answers(records, index).reshape(
                len(sites), len(self.records), 2, -1
            )
            self.answers[:, :, sites] = words.swapaxes(0, 2)
        return True

    def _cached_answers(self, records: Bits, index: int) -> Bits:
        """`_model_answers`, cached, since replays are many short calls of earlier inputs."""
        if self.stub.name.startswith(_READS_OTHER_LANES) or len(records) > _MOST_RECORDS_KEPT:
            return self._model_answers(records, index)
        known, keys = _known_answers(self.model, index), _rows_as_bytes(records)
        with suppress(KeyError):
            return np.frombuffer(b"".join([known[key] for key in keys]), np.uint32)
        answers = self._model_answers(records, index)
        if len(known) > _MOST_RECORDS_KEPT:
            known.clear()
        known.update(zip(keys, _rows_as_bytes(answers), strict=True))
        return answers

    def _model_answers(self, records: Bits, index: int) -> Bits:
        """For each record, the words of both its answers."""
        columns = self.stub.columns.items()
        operands = {role: records[:, column] for role, column in columns if role != "index"}
        answers = np.zeros((len(records), 2, self.stub.answer_words), np.uint32)
        for choice, words in enumerate(self.model.answers(operands, index)):
            answers[:, choice, : words.shape[1]] = words
        if "old" in self.stub.roles:
            answers[:, :, -1] = self.model.kept_bits(operands, index)
        return answers.reshape(len(records), -1)


@lru_cache(maxsize=32)
def _known_answers(model: IntrinsicModel, index: int) -> dict[bytes, bytes]:
    return {}


def _rows_as_bytes(words: Bits) -> list[bytes]:
    rows: list[bytes] = np.ascontiguousarray(words).view(f"V{words[0].nbytes}").ravel().tolist()
    return rows


def _require_straight_line(llvm_ir: str) -> None:
    """Decline a kernel whose data could decide how often an intrinsic is called."""
    for body in _FUNCTION_BODY.findall(llvm_ir):
        _, *after_entry_block = _BRANCH.split(body, maxsplit=1)
        if any(f"@{_PREFIX}" in text for text in after_entry_block):
            raise NotImplementedError("the lowering calls an instruction in a branch or loop")


class Program:
    """A kernel's LLVM IR, compiled for the host. The built-in `profile` models its chip."""

    def __init__(self, llvm_ir: str, chip: str, profile: str) -> None:
        _require_straight_line(llvm_ir)
        self.models: dict[Stub, IntrinsicModel] = {}
        for result, name, listed in _DECLARATION.findall(llvm_ir):
            model = find_model(_PREFIX + name, chip, profile)
            parameters = tuple(_ATTRIBUTES.sub("", listed).split(", "))
            sites = llvm_ir.count(f"@{_PREFIX}{name}(") - 1  # Less its declaration.
            if sites:
                self.models[Stub(name, result, parameters, model.roles, sites)] = model
        host = _DECLARATION.sub("", llvm_ir).replace(f"@{_PREFIX}", "@model.")
        host, self._has_undefined = with_chosen_values(host)
        stubs = [render("mlir/amdgpu/stub.ll", stub=stub) for stub in self.models]
        self.library = toolchain.load("\n".join([host, *stubs]))
        self._remembered: dict[bytes, list[Bits]] = {}
        self._room = _REMEMBERED_BYTES

    def outcomes(self, rows: int, operands: Sequence[Bits], blank: Bits) -> list[Bits]:
        """The output, and a second one if the IR or the model leaves any value open."""
        # Most kernels are the same with saturate-fp8-truncf as without, and get the same calls.
        key = hashlib.sha256(b"".join(array.tobytes() for array in operands)).digest()
        if key in self._remembered:
            return self._remembered[key]
        tapes = [_Tape(self.library, stub, model, rows) for stub, model in self.models.items()]
        outputs = [self._settle(rows, [*operands, blank.copy()], tapes, 0)]
        if self._has_undefined or any(not np.array_equal(*tape.answers) for tape in tapes):
            outputs.append(self._settle(rows, [*operands, blank.copy()], tapes, 1))
        self._room -= sum(output.nbytes for output in outputs)
        if self._room > 0:
            self._remembered[key] = outputs
        return outputs

    def _settle(self, rows: int, arrays: list[Bits], tapes: list[_Tape], choice: int) -> Bits:
        ctypes.c_uint8.in_dll(self.library.whole, self.library.prefix + SWITCH).value = choice
        for _ in range(_MOST_RUNS):
            for tape in tapes:
                tape.rewind(choice)
            call(self.library, rows, arrays)
            changed = [tape.answer() for tape in tapes]  # A list, so that every tape is answered.
            if not any(changed):
                return arrays[-1]
        raise RuntimeError(f"the instructions' operands still change after {_MOST_RUNS} runs")
