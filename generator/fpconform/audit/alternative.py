"""Finds the profile that a backend follows, where it declares none and `ocp` forbids an answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from fpconform.audit.calling import Caller
from fpconform.audit.cells import fill_cell
from fpconform.audit.deviations import deviations
from fpconform.audit.matrix import Alternative, Cell, Verdict
from fpconform.audit.probes import Observation
from fpconform.check.profiles.others import deciding_rules, required_and_rejected
from fpconform.families import Edge
from fpconform.harness.arrays import Bits, Operands
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import Profile, Provenance


class RecordedCalls:
    """A `Caller` that keeps the backend's answers, so that other profiles can judge them."""

    def __init__(self, call: Caller, profile: Profile) -> None:
        self._call, self._profile = call, profile
        self.calls: list[tuple[Case, Operands, Bits]] = []

    def __call__(self, case: Case, operands: Operands) -> Bits:
        got = self._call(case, operands)
        self.calls.append((replace(case, profile=self._profile), operands, got))
        return got


class _Answered:
    """One call, and the answers in it that its own profile forbids."""

    def __init__(self, case: Case, operands: Operands, got: Bits) -> None:
        self._case, self._operands, self._got = case, operands, got
        _, self._wrong = required_and_rejected(case, operands, got)
        self.wrong = int(self._wrong.sum())
        self._by_rules: dict[object, int | None] = {deciding_rules(case): 0}

    def required_by(self, profile: Profile) -> int | None:
        """How many of the wrong answers the profile requires.

        None if it rejects a right one, or only leaves a wrong one open, which would hide a bug.
        """
        other = replace(self._case, profile=profile)
        if other.unsupported_reason:
            return None
        if (rules := deciding_rules(other)) not in self._by_rules:
            required, rejected = required_and_rejected(other, self._operands, self._got)
            rejects_right = rejected & ~self._wrong
            excuses_wrong = self._wrong & ~required & ~rejected
            is_refuted = rejects_right.any() or excuses_wrong.any()
            self._by_rules[rules] = None if is_refuted else int((required & self._wrong).sum())
        return self._by_rules[rules]


def find_alternative(
    call: RecordedCalls,
    profiles: Sequence[Profile],
    cells: Mapping[Edge, Cell],
    observations: Sequence[Observation],
) -> tuple[Alternative | None, list[Edge]]:
    """The profile that requires most forbidden answers, and the edges at which it does."""
    if not profiles:
        return None, []
    answered = [_Answered(*recorded) for recorded in call.calls]
    for profile, required in _by_merit(profiles, [one for one in answered if one.wrong]):
        if any(one.required_by(profile) is None for one in answered):
            continue
        forbidden = [edge for edge, cell in cells.items() if cell.verdict is Verdict.FORBIDDEN]
        edges = [
            edge for edge in forbidden if fill_cell(edge, profile, call).verdict is Verdict.REQUIRED
        ]
        conforms = edges == forbidden and required == sum(one.wrong for one in answered)
        in_probes = deviations(profile, observations, call) if edges == forbidden else ()
        return Alternative(profile.name, profile.source, conforms, in_probes), edges
    return None, []


def _by_merit(
    profiles: Sequence[Profile], failing: Sequence[_Answered]
) -> Iterator[tuple[Profile, int]]:
    """The profiles that require some wrong answers, with how many, from most to fewest.

    Ties keep their order, but drafts come last.
    """
    found = []
    for profile in profiles:
        counts = [one.required_by(profile) for one in failing]
        if None not in counts and any(counts):
            found.append((profile, sum(filter(None, counts))))
    yield from sorted(found, key=lambda pair: (-pair[1], pair[0].evidence is Provenance.DRAFT))
