"""Where a backend's answers break a profile, as intervals."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from fpconform.audit.bisection import refine
from fpconform.audit.calling import Caller
from fpconform.audit.matrix import Deviation
from fpconform.audit.notation import conversion_name, interval, shown
from fpconform.audit.probes import Observation, expected
from fpconform.harness.answers import rejects
from fpconform.harness.arrays import Bits, Mask, Rows, run_starts
from fpconform.harness.errors import BackendError, DeclinedError
from fpconform.model.cases import Case
from fpconform.model.formats import Format
from fpconform.model.policy import Policy
from fpconform.model.profiles.profile import Profile

_RIGHT = -1
_ANY_NAN = -2
_MOST_PER_PROBE = 32


@dataclass(frozen=True)
class _Run:
    first: int
    last: int
    got: int
    exact: bool
    operands: str


def deviations(
    profile: Profile, observations: Sequence[Observation], call: Caller
) -> tuple[Deviation, ...]:
    found: list[Deviation] = []
    for each in observations:
        case = each.probe.case
        policy = profile.policy_for(case.target)
        if each.judged(policy)[1].any():
            found += islice(_paired(case, list(_runs(each, policy, call))), _MOST_PER_PROBE)
    return tuple(found)


def _runs(observation: Observation, policy: Policy, call: Caller) -> Iterator[_Run]:
    case, others = observation.probe.case, dict(observation.probe.operands)
    source, target, x = case.source, case.target, others.pop("x")
    # A row of labels holds what makes two answers the same exception, then the answer itself.
    labels = _labels(target, observation.got, observation.judged(policy)[1])

    def label(inputs: Bits) -> Bits:
        got = call(case, {"x": inputs})
        wrong = rejects(expected(case, policy, {"x": inputs}), got, target.nans)
        return _labels(target, got, wrong)

    def changes(inputs: Bits, labels: Bits) -> Rows:
        return run_starts(labels[:, 0])[1:] - 1

    if not others and target.is_narrow:
        with suppress(DeclinedError, BackendError):
            x, labels = refine(x, labels, label, changes)

    kinds = x & source.sign_mask, source.nans.holds(x)
    starts = run_starts(labels[:, 0], *kinds, *others.values())
    adjacent = np.concatenate([[True], np.diff(x) == 1, [True]])
    for start, stop in zip(starts, [*starts[1:], len(x)], strict=True):
        if labels[start, 0] != _RIGHT:
            yield _Run(
                int(x[start]),
                int(x[stop - 1]),
                int(labels[start, 1]) % (1 << target.bits),
                bool(not others and adjacent[start] and adjacent[stop]),
                "".join(f" with {name} {values[start]:#x}" for name, values in others.items()),
            )


def _labels(target: Format, got: Bits, wrong: Mask) -> Bits:
    bits = got.astype(np.int64)
    kind = np.where(target.nans.holds(got), _ANY_NAN, bits)
    return np.column_stack([np.where(wrong, kind, _RIGHT), bits])


def _paired(case: Case, runs: Sequence[_Run]) -> Iterator[Deviation]:
    """One deviation for a run and its mirror image among the negatives, where there is one."""
    source, target = case.source, case.target

    def key(run: _Run) -> _Run:
        is_nan = target.nans.holds(np.array(run.got, target.dtype))
        return replace(run, got=_ANY_NAN if is_nan else run.got, exact=True)

    left = {key(run): run for run in runs}
    for run in runs:
        if not left.pop(key(run), None):
            continue
        sign, got = source.sign_mask, run.got ^ target.sign_mask if key(run).got >= 0 else run.got
        twin = left.pop(
            key(replace(run, first=run.first ^ sign, last=run.last ^ sign, got=got)), None
        )
        exact = run.exact and (not twin or twin.exact)
        yield Deviation(
            conversion_name(case),
            source.hex(run.first),
            source.hex(run.last),
            target.hex(run.got),
            both_signs=bool(twin),
            exact=exact,
            text=f"{_inputs(source, run, bool(twin))}{run.operands} gives {shown(target, run.got)}"
            + ("" if exact or run.first == run.last else " (ends not bisected)"),
        )


def _inputs(source: Format, run: _Run, both_signs: bool) -> str:
    name, first = "|x|" if both_signs else "x", shown(source, run.first)
    if first == "NaN":
        return "NaN" if both_signs else f"NaN {source.hex(run.first)}"
    if run.first == run.last:
        return f"{name} = {first.removeprefix('+') if both_signs else first}"
    ends = run.first & source.magnitude_mask, run.last & source.magnitude_mask
    span = interval(source, *ends, closed=source.is_narrow or not run.exact)
    return f"{'-x' if run.first & source.sign_mask else name} in {span}"
