"""`fpconform.expected`: the model's answers for a caller's own inputs."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fpconform.base.toml_file import is_toml
from fpconform.catalog.registry import find_case
from fpconform.catalog.scale_values import read_scale
from fpconform.harness.answers import Expected, for_users, reshape
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.calls import CallLayout
from fpconform.harness.errors import InputError
from fpconform.harness.shapes import Axes, extents, short_forms
from fpconform.harness.tensors import typed_array
from fpconform.model.cases import Case
from fpconform.model.formats import Format
from fpconform.model.layout import Column

# Costs, in rows that the model computes.
_COST_OF_A_TABLE = 1 << 16
_COST_OF_A_CALL = 1 << 12


class _Query:
    """A case that a caller asks about. Once its calls have cost as much as a table, it has one."""

    def __init__(self, *names: Any) -> None:
        self.case = find_case(*names)
        self._cost = 0

    def evaluate(self, operands: Operands) -> Expected:
        self._cost += _COST_OF_A_CALL + len(operands["x"])
        if self._cost >= _COST_OF_A_TABLE and self._look_up:
            return self._look_up(operands["x"])
        return self.case.evaluate(operands)

    @cached_property
    def _look_up(self) -> Callable[[Bits], Expected] | None:
        return self.case.operation.look_up(self.case)


_remembered_query = lru_cache(maxsize=256)(_Query)
_is_toml = lru_cache(maxsize=256)(is_toml)


def expected(
    op: str,
    src: str,
    dst: str,
    x: ArrayLike,
    *,
    profile: str | os.PathLike[str] | None = None,
    rounding: str | None = None,
    scale_format: str | None = None,
    index: int = 0,
    src2: str | None = None,
    **operands: ArrayLike | None,
) -> Expected:
    """The right answers to one operation.

    `x` and the other operands (`scale`, `seed`, `old`, `tensor_scale`) are raw bits as integers,
    or numpy, ml_dtypes or torch floats of the operand's own format. A scale may also be a Python
    float, which is its value. They broadcast against each other. `profile` is a name or a TOML
    file, and defaults to `ocp`. `rounding` defaults to the operation's own. In a matrix product `y`
    is of `src2`, or else of `src`, and nothing broadcasts. Bad input raises `InputError`, a
    `ValueError`.
    """
    names = (op, src, dst, profile, rounding, scale_format)
    if not isinstance(index, int | np.integer):
        raise InputError(f"index must be a whole number, not {index!r}")
    # A file may change between calls, so only built-in names are remembered.
    remember = all(name is None or _is_built_in(name) for name in (*names, src2))
    find: Callable[..., _Query] = _remembered_query if remember else _Query
    query = find(*names, int(index), src2)
    case, layout = query.case, query.case.layout
    given = {"x": x} | {name: value for name, value in operands.items() if value is not None}
    if given.keys() != layout.operands.keys():
        raise InputError(
            f"{case.id} takes the operands {', '.join(layout.operands)}, but got {', '.join(given)}"
        )
    arrays = {name: operand_bits(case, name, given[name]) for name in layout.operands}
    if layout.matrices:
        answers = case.answers(_as_matrices(arrays, layout.calls))
    else:
        answers = (_for_rows(query, arrays),)
    want: Expected = for_users(answers, layout.calls.results)
    return want


def operand_bits(case: Case, name: str, value: ArrayLike) -> Bits:
    """The raw bits of an operand as a caller gives it."""
    meaning = case.format_of(name)
    if name.endswith("scale") and meaning:
        value = read_scale(name, value, meaning)
    return _raw_bits(name, value, case.layout.operands[name], meaning)


def _for_rows(query: _Query, arrays: dict[str, Bits]) -> Expected:
    case, layout = query.case, query.case.layout
    if layout.packed_bits or layout.operands["x"].row_shape:
        # A column of shape (rows, 1) would broadcast every row against every other.
        for name, array in arrays.items():
            if not layout.operands[name].row_shape and array.ndim > 1 and array.shape[-1] == 1:
                arrays[name] = array[..., 0]
    shape = _row_shape(case, arrays)
    flat = {
        name: _broadcast(arrays[name], shape + column.row_shape).reshape(column.shape(-1))
        for name, column in layout.operands.items()
    }
    if len(flat["x"]) % layout.wave:
        waves = f"whole waves of {layout.wave} rows"
        raise InputError(f"{case.operation.name} takes {waves}, not {len(flat['x'])}")
    return reshape(query.evaluate(flat), shape + layout.results.row_shape)


def _broadcast(array: Bits, shape: tuple[int, ...]) -> Bits:
    """Even with nothing to do, `broadcast_to` takes as long as a small call's answers."""
    return array if array.shape == shape else np.broadcast_to(array, shape)


def _is_built_in(name: object) -> bool:
    return isinstance(name, str) and not _is_toml(name)


def _as_matrices(arrays: Mapping[str, Bits], layout: CallLayout) -> dict[str, Bits]:
    for name, axes in layout.operands.items():
        if _gives_sizes(axes) and (arrays[name].ndim != 2 or not arrays[name].size):
            sizes = ", ".join(axis.name.upper() for axis in axes)
            raise InputError(f"{name} must have shape ({sizes}), not {arrays[name].shape}")
    shape = layout.shape(arrays)
    matrices = {}
    for name, array in arrays.items():
        axes = layout.operands[name]
        wanted = extents(axes, shape)
        if array.shape not in (wanted, *short_forms(axes, wanted)):
            rows = axes[0].name.upper() if _gives_sizes(axes) else wanted[0]
            raise InputError(
                f"with K = {shape.k}, {name} must have shape ({rows}, {wanted[1]}), "
                f"not {array.shape}"
            )
        matrices[name] = array.reshape(wanted)
    return matrices


def _gives_sizes(axes: Axes) -> bool:
    return all(axis.block == 1 for axis in axes)


def _row_shape(case: Case, arrays: Mapping[str, Bits]) -> tuple[int, ...]:
    shapes = []
    for name, column in case.layout.operands.items():
        shape = arrays[name].shape
        if column.row_shape and shape[-1:] != column.row_shape:
            raise InputError(f"{name} must have shape (rows, {column.per_row}), not {shape}")
        shapes.append(shape[:-1] if column.row_shape else shape)
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        found = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(f"the operands' shapes do not match: {found}") from None


def _raw_bits(name: str, value: ArrayLike, column: Column, meaning: Format | None) -> Bits:
    is_array = hasattr(value, "__array__")
    typed = typed_array(value if is_array else _as_array(name, value))
    if typed.array.size == 0:
        return np.empty(typed.array.shape, column.dtype)
    float_type = meaning.dtype_name if meaning else None
    is_integer = typed.type_name.startswith(("int", "uint"))
    # A negative number in a list is a mistake. In an array of the right size it is a signed view.
    array = typed.as_bits(column.dtype, float_type) if is_array or not is_integer else None
    if array is None and is_integer:
        array = typed.array
    if array is None:
        wanted = "raw bits as integers" + (f" or an array of {float_type}" if float_type else "")
        raise InputError(f"{name} is an array of {typed.type_name}; pass {wanted}")
    if array.dtype.kind == "i" and array.min() < 0:
        raise InputError(f"{name} holds {array.min()}: raw bits are unsigned")
    if array.dtype.itemsize * 8 > column.bits and int(array.max()) >> column.bits:
        owner = meaning.name if meaning else name
        raise InputError(
            f"{name} holds {int(array.max()):#x}, too wide for the {column.bits} bits of {owner}"
        )
    return array.astype(column.dtype, copy=False)


def _as_array(name: str, value: ArrayLike) -> Bits:
    try:
        array = np.asarray(value)
        if array.dtype.kind in "fO":
            # numpy reads a list that mixes small integers with those from 2^63 as floats.
            items = np.asarray(value, dtype=object)
            if all(isinstance(item, int) for item in items.flat):
                return items.astype(np.uint64)
    except OverflowError:
        raise InputError(f"{name} holds a number that is negative or over 64 bits wide") from None
    except ValueError as error:
        raise InputError(f"{name} is not an array: {error}") from None
    return array
