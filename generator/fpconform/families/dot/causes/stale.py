"""The fault of a kernel whose padding still holds an earlier call's NaN."""

from collections.abc import Iterator, Sequence

import numpy as np

from fpconform.families.dot.causes.evidence import Answered, Trial
from fpconform.families.dot.causes.kernels import ReadSide
from fpconform.harness.arrays import Mask

STALE_NAN = "NaN from no input: an earlier call's memory is read, as in padded scales"


def stale_trials(calls: Sequence[Answered]) -> Iterator[Trial]:
    """A trial for each call. Only one that follows a call of NaNs can confirm or contradict it.

    Calls of the same K leave each other's padding as it was. In other calls it may be anything.
    """
    has_had_nan, follows_nans, length = False, False, 0
    for call in calls:
        is_nan = np.isnan(call.got) | ~call.specified
        # A NaN in the padding of one row of x or y spoils all of that row's results.
        spoilt = call.wrong & (is_nan.all(axis=1, keepdims=True) | is_nan.all(axis=0))
        nan_rows = np.concatenate([_has_nan(call.x), _has_nan(call.y)])
        is_exposed = follows_nans and length in (0, call.shape.k) and not nan_rows.any()
        contradicts = is_exposed and not spoilt.any()
        yield Trial(contradicts, spoilt & has_had_nan, int(spoilt.sum()) if is_exposed else 0)
        has_had_nan |= bool(nan_rows.any())
        follows_nans = is_exposed or bool(nan_rows.all())
        length = call.shape.k if is_exposed else 0


def _has_nan(side: ReadSide) -> Mask:
    in_scales = np.isnan(side.scales[side.scale_rows]).any(axis=1)
    return np.asarray(in_scales | np.isnan(side.values).take(side.codes).any(axis=1))
