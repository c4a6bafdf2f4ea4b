"""Most backends widen the operands, compute in f32 and narrow the result with their own casts."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fpconform.families.arithmetic.kinds import Flags, Rounded
from fpconform.harness.answers import rejects
from fpconform.harness.arrays import Bits, Mask, Operands
from fpconform.harness.errors import BackendError, DeclinedError
from fpconform.model.cases import Case
from fpconform.model.elementwise import EXTF, TRUNCF
from fpconform.model.encode import nearest_bits
from fpconform.model.exact import decode
from fpconform.model.formats import F32
from fpconform.model.rounding import Rounding


def faults_of_own_casts(
    case: Case, operands: Operands, got: Bits, call: Callable[[Case, Operands], Bits]
) -> Iterator[tuple[str, Mask]]:
    """The rows whose results are explained by a fault in the backend's own extf or truncf."""
    operation = case.operation
    if not isinstance(operation, Rounded) or isinstance(operation, Flags):
        return
    if case.target != case.source:
        return

    def cast(cast_case: Case, x: Bits) -> tuple[Bits, Mask]:
        """The backend's results and where they are wrong, or the right ones if it has none."""
        right = cast_case.evaluate({"x": x})
        with suppress(DeclinedError, BackendError):
            results = call(cast_case, {"x": x.copy()}).copy()
            return results, rejects(right, results, cast_case.target.encoding)
        return right.bits, np.zeros(len(x), np.bool_)

    extf = replace(case, operation=EXTF, target=F32, rounding=Rounding.NEAREST_EVEN)
    wide, is_misread = cast(extf, case.source.every_code())
    values = [decode(F32, wide[codes]) for codes in operands.values()]
    in_f32 = nearest_bits(operation.result(operation.conversion(case), *values), F32)
    narrowed, is_miswritten = cast(replace(case, operation=TRUNCF, source=F32), in_f32)

    one_nan = case.layout.results.with_one_nan
    fits = one_nan(narrowed) == one_nan(got)
    misread = np.any([is_misread[codes] for codes in operands.values()], axis=0)
    yield "its own extf is wrong for an operand", fits & misread
    yield "its own truncf is wrong for the result", fits & is_miswritten
