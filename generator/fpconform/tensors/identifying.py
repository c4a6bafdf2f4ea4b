"""`fpconform.identify`: which recipe made a quantised tensor."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from fpconform.catalog.query import operand_bits
from fpconform.catalog.registry import OPERATIONS, find_case
from fpconform.check.terminal import results_line
from fpconform.harness.answers import Expected, Match, judge_results, rejects
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.counts import Counts
from fpconform.harness.errors import BackendError, InputError
from fpconform.harness.returned import SCALES
from fpconform.harness.shapes import Shape, extents, spread
from fpconform.harness.tensors import typed_array
from fpconform.model.cases import Case, plain_case
from fpconform.model.conversion import Conversion
from fpconform.model.format_file import find_format
from fpconform.model.formats import BF16, F16, F32, Format
from fpconform.model.policy import Policy
from fpconform.tensors.sampling import fault_lines
from fpconform.tensors.storage import Storage
from fpconform.vectors import memory

_WIDE = {kind.dtype_name: kind for kind in (F16, BF16, F32)}

_TOO_SMALL = (
    "No recipe can be identified: the elements are zeros, or most have no specified answer. "
    "For small values in FP8, pass a profile that declares least_amax."
)
_INVERTED = (
    "No recipe agrees everywhere. The nearest is {}, with the tensor scale inverted: "
    "pass the reciprocal, which multiplies to dequantise."
)

_Choice = TypeVar("_Choice")


class Identification(str):
    """What `identify` found, in words. It is true if some recipe agrees everywhere."""

    matches: list[str]
    """The names of the operations that agree everywhere."""

    nearest: str | None
    """The first match or, if there is none, the operation with the fewest wrong results."""

    packing: str | None
    scale_layout: str | None

    def __bool__(self) -> bool:
        return bool(self.matches)

    @classmethod
    def of(cls, lines: Sequence[str], matches: list[str], nearest: "_Reading | None") -> Self:
        text = cls("\n".join(lines))
        text.matches = matches
        text.nearest = nearest and nearest.case.operation.name
        text.packing = nearest and nearest.storage.packing
        text.scale_layout = nearest and nearest.storage.scale_layout
        return text


class _Reading(NamedTuple):
    """A recipe, with the storage under which it fits best."""

    case: Case
    operands: Operands
    storage: Storage
    got: tuple[Bits, Bits]
    counts: Counts
    wrong: int
    first_wrong_row: int

    is_telling: bool
    """Whether most elements that are not zero have an answer. Zeros are zeros in every recipe."""

    @property
    def distance(self) -> tuple[bool, int]:
        return not self.is_telling, self.wrong + self.counts.unjudged

    @property
    def agrees(self) -> bool:
        return self.is_telling and not (self.wrong or self.counts.unjudged)


def identify(
    x: Any,
    data: Any,
    scales: Any,
    *,
    dst: str,
    tensor_scale: Any = None,
    profile: str | os.PathLike[str] | None = None,
) -> Identification:
    """Find the recipe, packing and scale layout by which `x` became `data` and `scales`.

    `x` is a tensor of f16, bf16 or f32, with its blocks along the last axis. `dst` is the format of
    the elements. Without a `tensor_scale`, NVFP4 is tried with 1. Bad input raises `InputError`.
    """
    source, bits = _wide_matrix(x)
    # Some checkpoints give each block an axis of its own.
    has_block_axis = (
        len(getattr(data, "shape", ())) == len(x.shape) + 1 and data.shape[:-2] == x.shape[:-1]
    )
    data = data.reshape(len(bits), -1) if has_block_axis else _as_matrix("data", data)
    readings, refusals = [], []
    for case in _cases(source, find_format(dst), profile, tensor_scale is not None):
        operands = {"x": bits}
        if "tensor_scale" in case.layout.operands:
            operands["tensor_scale"] = _tensor_scale(case, tensor_scale)
        try:
            readings.append(_best_reading(case, operands, data, scales))
        except BackendError as error:
            refusals.append(f"  {case.operation.name}: {str(error).replace('returned', 'got', 1)}")
    if not readings:
        return Identification.of(["No recipe has such data and scales:", *refusals], [], None)
    readings.sort(key=lambda reading: reading.distance)
    matches = [reading.case.operation.name for reading in readings if reading.agrees]
    nearest = readings[0]
    lines = [_verdict(nearest, matches)]
    if not matches and tensor_scale is not None:
        inverted = _best_reading(nearest.case, _inverted(nearest.operands), data, scales)
        if inverted.distance < nearest.distance:
            nearest, lines = inverted, [_INVERTED.format(inverted.case.operation.name)]
    return Identification.of([*lines, *_details(nearest)], matches, nearest)


def _wide_matrix(x: Any) -> tuple[Format, Bits]:
    typed = typed_array(_as_matrix("x", x))
    if typed.type_name not in _WIDE:
        raise InputError(f"x is of {typed.type_name}, not of float16, bfloat16 or float32")
    source = _WIDE[typed.type_name]
    return source, typed.array.view(source.dtype)


def _as_matrix(name: str, tensor: Any) -> Any:
    """All the axes but the last count as rows."""
    if not hasattr(tensor, "__array__") or not tensor.shape or 0 in tensor.shape:
        raise InputError(f"{name} must be a tensor with at least one axis and one element")
    return tensor.reshape(-1, tensor.shape[-1])


def _cases(
    source: Format, target: Format, profile: str | os.PathLike[str] | None, has_tensor_scale: bool
) -> list[Case]:
    layouts = {
        name: plain_case(operation, source, target).layout
        for name, operation in OPERATIONS.items()
        if target.is_narrow
        and target in operation.targets
        and operation.accepts(source, target)
        and not operation.indices(source, target)
    }
    names = [name for name, layout in layouts.items() if SCALES in layout.matrices]
    if not names:
        raise InputError(f"no recipe quantises a tensor into {target.name}")
    if has_tensor_scale:
        names = [name for name in names if "tensor_scale" in layouts[name].operands]
    if not names:
        raise InputError(f"no recipe of {target.name} has a tensor_scale; pass it as the scales")
    return [find_case(name, source.name, target.name, profile) for name in names]


def _tensor_scale(case: Case, given: Any) -> Bits:
    bits = operand_bits(case, "tensor_scale", 1.0 if given is None else given)
    if bits.size != 1:
        raise InputError(f"tensor_scale must be one value, not of shape {bits.shape}")
    return bits.reshape(1, 1)


def _widened(scales: Any, case: Case) -> Any:
    """Checkpoints may hold f32 scales in the weight's type, and with all of its leading axes."""
    if not hasattr(scales, "__array__"):
        return np.float32(scales) if isinstance(scales, float) else scales
    if len(scales.shape) > 2:
        scales = _as_matrix("scales", scales)
    typed = typed_array(scales)
    kind = _WIDE.get(typed.type_name, F32)
    if case.scale_format != F32 or kind == F32:
        return scales
    widened = Conversion(kind, F32, Policy())(typed.array.view(kind.dtype).ravel())
    return widened.bits.reshape(typed.array.shape)


def _best_reading(case: Case, operands: Operands, data: Any, scales: Any) -> _Reading:
    """Raises the first `BackendError` if no storage has such types and shapes."""
    scales = _widened(scales, case)
    rows, length = operands["x"].shape
    results = case.layout.calls.results
    axes = results[SCALES].axes
    size = extents(axes, Shape(m=rows, k=length))
    packings = (*memory.PACKINGS, None) if case.target.bits == 4 else (None,)
    codes = _readable(
        packings,
        lambda packing: Storage(packing).elements("data", data, case.target, (rows, length)),
    )
    layouts = _readable(
        memory.SCALE_LAYOUTS,
        lambda layout: Storage(None, layout).scales(scales, case.scale_format, axes, size)[0],
    )

    answers = case.answers(operands)
    packing = _nearest(codes, answers[0], case.target)
    layout = _nearest(layouts, answers[1], case.scale_format)
    got = (codes[packing], layouts[layout])
    verdicts = judge_results(answers, got, results)
    counts = Counts()
    for answer, verdict in zip(answers, verdicts, strict=True):
        counts += Counts.of_judged(answer.match, verdict.unjudged)
    is_used = operands["x"] & case.source.magnitude_mask != 0
    is_judged = is_used & (answers[0].match != Match.UNSPECIFIED.value)
    is_telling = bool(2 * np.count_nonzero(is_judged) > np.count_nonzero(is_used))
    wrong = sum(int(np.count_nonzero(verdict.wrong)) for verdict in verdicts)
    wrong_rows = verdicts[0].wrong | spread(verdicts[1].wrong, axes, (rows, length))
    first = int(wrong_rows.any(axis=1).argmax())
    return _Reading(case, operands, Storage(packing, layout), got, counts, wrong, first, is_telling)


def _readable(choices: Iterable[_Choice], read: Callable[[_Choice], Bits]) -> dict[_Choice, Bits]:
    found, errors = {}, []
    for choice in choices:
        try:
            found[choice] = read(choice)
        except BackendError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    return found


def _nearest(readings: Mapping[_Choice, Bits], answer: Expected, kind: Format) -> _Choice:
    return min(readings, key=lambda choice: rejects(answer, readings[choice], kind.encoding).sum())


def _inverted(operands: Operands) -> Operands:
    with np.errstate(all="ignore"):
        reciprocal = np.reciprocal(operands["tensor_scale"].view(np.float32))
    return {**operands, "tensor_scale": reciprocal.view(np.uint32)}


def _verdict(nearest: _Reading, matches: Sequence[str]) -> str:
    if len(matches) > 1:
        return f"Several recipes agree everywhere: {', '.join(matches)}."
    if matches:
        return f"{matches[0]} agrees everywhere."
    if nearest.wrong:
        return f"No recipe agrees everywhere. The nearest is {nearest.case.operation.name}."
    return _TOO_SMALL


def _details(nearest: _Reading) -> Iterator[str]:
    storage = nearest.storage
    yield f"It is read with packing={storage.packing!r} and scale_layout={storage.scale_layout!r}."
    if nearest.wrong:
        yield from fault_lines(nearest.case, nearest.operands, nearest.got, nearest.first_wrong_row)
    yield results_line(nearest.counts, nearest.wrong)
