"""Calls a backend, and refuses an answer that is not well formed."""

import traceback
from pathlib import Path

import numpy as np

from fpconform.backends.adapter import Adapter
from fpconform.backends.finding import Function, describe_exception
from fpconform.base.workers import Watched
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.errors import BackendError
from fpconform.model.cases import Case
from fpconform.model.layout import WORD_BITS, unpack


class DeclinedError(Exception):
    """The backend does not support the case."""


def call(function: Function, case: Case, operands: Operands) -> Bits:
    """The backend's results, one code per element. The backend may change `operands`."""
    others = {name: values for name, values in operands.items() if name != "x"}
    try:
        with Watched():
            answer = function(
                case if isinstance(function, Adapter) else case.names, operands["x"], **others
            )
            if not isinstance(answer, np.ndarray | list | tuple) and hasattr(answer, "__array__"):
                answer = np.asarray(answer)  # A lazy array may do its work only now.
    except NotImplementedError as error:
        raise DeclinedError(" ".join(str(error).split())) from None
    except BackendError:
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise BackendError(f"raised {describe_exception(error)} ({place})") from None
    return read_answer(answer, case, len(operands["x"]))


def read_answer(answer: object, case: Case, rows: int) -> Bits:
    layout = case.layout
    output = layout.output
    array = _as_bits(answer, case)
    if array.shape not in (output.shape(rows), (rows, output.per_row)):
        raise BackendError(f"returned shape {array.shape}, not {output.shape(rows)}")
    array = array.reshape(output.shape(rows))

    used, last = output.bits, array
    if layout.packed_bits:
        used = (layout.packed_bits * layout.elements - 1) % WORD_BITS + 1
        last = array.reshape(rows, -1)[:, -1]
    _refuse_spare_bits(last, used)
    if not layout.packed_bits:
        return array
    elements = unpack(array, layout.packed_bits, layout.elements)
    _refuse_spare_bits(elements, layout.result_format.bits)
    return elements


def _as_bits(answer: object, case: Case) -> Bits:
    dtype = case.layout.output.dtype
    if isinstance(answer, list | tuple):
        items = np.array(answer, dtype=object)
        limit = 1 << 8 * dtype.itemsize
        if all(isinstance(item, int | np.integer) and 0 <= item < limit for item in items.flat):
            return items.astype(dtype)
        raise BackendError(f"returned a list of something other than {dtype} values")
    if not isinstance(answer, np.ndarray):
        raise BackendError(f"returned {type(answer).__name__}, not an array of {dtype}")
    if answer.dtype == dtype:
        return np.asarray(answer)
    typed = answer.dtype.name == case.layout.result_format.dtype_name
    if typed and answer.dtype.isnative and not case.layout.packed_bits:
        return np.asarray(answer).view(dtype)
    raise BackendError(f"returned an array of {answer.dtype}, not of {dtype}")


def _refuse_spare_bits(values: Bits, used: int) -> None:
    if used < 8 * values.itemsize and (largest := int(values.max())) >> used:
        raise BackendError(f"returned {largest:#x}, with spare bits set above the low {used}")
