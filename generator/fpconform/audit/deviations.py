"""Where a backend's answers break a profile, as intervals."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from fpconform.audit.bisection import refine
from fpconform.audit.calling import Caller
from fpconform.audit.matrix import Deviation
from fpconform.audit.notation import conversion_name, interval, value_text
from fpconform.audit.probes import Observation, answers_under
from fpconform.harness.answers import rejects
from fpconform.harness.arrays import Bits, run_starts
from fpconform.harness.errors import BackendError, DeclinedError
from fpconform.model.cases import Case
from fpconform.model.formats import Format
from fpconform.model.policy import Policy
from fpconform.model.profiles.profile import Profile

_RIGHT = -1
MOST_PER_PROBE = 32


@dataclass(frozen=True)
class _Run:
    """Consecutive probed inputs with one wrong answer."""

    first: int
    last: int
    got: int
    exact: bool
    operands: str
    """The other operands in words, such as " with scale 0x7f"."""


def deviations(
    profile: Profile, observations: Sequence[Observation], call: Caller
) -> tuple[Deviation, ...]:
    found: list[Deviation] = []
    for seen in observations:
        case = seen.probe.case
        policy = profile.policy_for(case.target, case.source)
        if seen.wrong(policy).any():
            found += islice(_paired(case, list(_runs(seen, policy, call))), MOST_PER_PROBE)
    return tuple(found)


def _runs(observation: Observation, policy: Policy, call: Caller) -> Iterator[_Run]:
    case, got = observation.probe.case, observation.got
    source, results = case.source, case.layout.results
    others = dict(observation.probe.operands)
    x = others.pop("x")

    def faults(x: Bits, got: Bits) -> Bits:
        """Each wrong answer, with all NaNs alike. Neighbours with the same one are one run."""
        wrong = rejects(answers_under(policy, case, {"x": x, **others}), got, results.encoding)
        return np.where(wrong, results.with_one_nan(got).astype(np.int64), _RIGHT)

    if not others and case.target.is_narrow:
        with suppress(DeclinedError, BackendError):
            x, got = refine(x, got, lambda x: call(case, {"x": x}), faults)

    fault = faults(x, got)
    starts = run_starts(fault, x & source.sign_mask, source.nans.holds(x), *others.values())
    # Whether no input lies between each one and the one before it.
    adjacent = np.concatenate([[True], np.diff(x) == 1, [True]])
    for start, stop in pairwise([*starts, len(x)]):
        if fault[start] == _RIGHT:
            continue
        operands = [f" with {name} {values[start]:#x}" for name, values in others.items()]
        yield _Run(
            first=int(x[start]),
            last=int(x[stop - 1]),
            got=int(got[start]),
            exact=bool(not others and adjacent[start] and adjacent[stop]),
            operands="".join(operands),
        )


def _paired(case: Case, runs: Sequence[_Run]) -> Iterator[Deviation]:
    """One deviation for a run and its mirror image among the negatives, where there is one."""
    source, target = case.source, case.layout.result_format

    def key(run: _Run, *, mirrored: bool = False) -> tuple[int, int, int | None, str]:
        flip_input, flip_result = (source.sign_mask, target.sign_mask) if mirrored else (0, 0)
        is_nan = target.nans.holds(np.array(run.got, target.dtype))
        fault = None if is_nan else run.got ^ flip_result
        return run.first ^ flip_input, run.last ^ flip_input, fault, run.operands

    unpaired = {key(run): run for run in runs}
    for run in runs:
        if unpaired.pop(key(run), None):
            yield _deviation(case, run, unpaired.pop(key(run, mirrored=True), None))


def _deviation(case: Case, run: _Run, mirror: _Run | None) -> Deviation:
    source, target = case.source, case.layout.result_format
    both_signs = mirror is not None
    exact = run.exact and (mirror is None or mirror.exact)
    inputs = _inputs_text(source, run, both_signs)
    text = f"{inputs}{run.operands} gives {value_text(target, run.got)}"
    if not exact and run.first != run.last:
        text += " (ends not bisected)"
    return Deviation(
        operation=conversion_name(case),
        first=source.hex(run.first),
        last=source.hex(run.last),
        got=target.hex(run.got),
        both_signs=both_signs,
        exact=exact,
        text=text,
    )


def _inputs_text(source: Format, run: _Run, both_signs: bool) -> str:
    if source.nans.holds(np.array(run.first, source.dtype)):
        return "NaN" if both_signs else f"NaN {source.hex(run.first)}"
    if run.first == run.last:
        value = value_text(source, run.first)
        return f"|x| = {value.removeprefix('+')}" if both_signs else f"x = {value}"
    first, last = run.first & source.magnitude_mask, run.last & source.magnitude_mask
    span = interval(source, first, last, closed=source.is_narrow or not run.exact)
    if run.first & source.sign_mask:
        return f"-x in {span}"
    return f"|x| in {span}" if both_signs else f"x in {span}"
