"""`audit --op`: the accumulator of a backend's product, which the product's family identifies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from fpconform.audit.calling import WorkerBackend
from fpconform.audit.matrix import Deviation
from fpconform.audit.notation import conversion_name, value_text
from fpconform.audit.observed import PROFILE_HEADER
from fpconform.base.templates import render
from fpconform.base.toml_text import toml_value
from fpconform.catalog.registry import FAMILIES, PROFILES, find_operation
from fpconform.families import Accumulator, AccumulatorProbes
from fpconform.harness.answers import rejects
from fpconform.harness.arrays import Bits, Operands
from fpconform.harness.counts import Counts
from fpconform.harness.errors import LATE_DECLINE, BackendError, DeclinedError, InputError
from fpconform.model.cases import Case
from fpconform.model.formats import Format
from fpconform.model.profiles.profile import Profile


class ProductRequest(NamedTuple):
    probes: AccumulatorProbes

    cases: Sequence[Case]
    """The first of these that a backend does not decline is probed."""


def product_requests(op: str, formats: Sequence[Format]) -> list[ProductRequest]:
    """One request for each element format or, with none, one that may take any."""
    name = find_operation(op).name
    parts = [family.accumulator for family in FAMILIES if family.accumulator]
    for probes in parts:
        if name in probes.operations:
            wanted: Sequence[Format | None] = formats or [None]
            return [ProductRequest(probes, probes.cases(name, narrow)) for narrow in wanted]
    known = ", ".join(name for probes in parts for name in probes.operations)
    raise InputError(
        f"audit has no probes for --op {name}: choose from {known}, "
        "or leave --op out for conversions"
    )


@dataclass
class _JudgedCalls:
    """One case of a backend, whose answers are also held to the backend's own profile."""

    worker: WorkerBackend
    case: Case
    accepted: bool = False
    judged: int = 0
    wrong: int = 0
    first_wrong: int = 0

    def __call__(self, operands: Operands) -> Bits:
        got = self.worker.call(self.case.profile, self.case, operands)
        self.accepted = True
        answers = self.case.evaluate(operands)
        got = got.reshape(answers.bits.shape)
        wrong = got[rejects(answers, got, self.case.target.encoding)]
        if len(wrong) and not self.wrong:
            self.first_wrong = int(wrong[0])
        self.judged += Counts.of(answers.match).checked
        self.wrong += len(wrong)
        return got

    def forbidden(self) -> tuple[Deviation, ...]:
        if not self.wrong:
            return ()
        target = self.case.target
        value = value_text(target, self.first_wrong)
        text = f"{self.wrong:,} of {self.judged:,} sums, such as {value}; `check` shows their terms"
        got = target.hex(self.first_wrong)
        return (Deviation(conversion_name(self.case), "", "", got, False, False, text),)


class Probed(NamedTuple):
    accumulator: Accumulator

    profile: Profile
    """The first of its profiles under which the backend answered."""

    judged: int
    forbidden: tuple[Deviation, ...]


def probe_product(
    request: ProductRequest, worker: WorkerBackend, profiles: Sequence[Profile]
) -> Probed:
    """Raises `DeclinedError` if the backend has none of the cases, and else `BackendError`."""
    reasons = []
    for case, profile in product(request.cases, profiles):
        name, calls = conversion_name(case), _JudgedCalls(worker, replace(case, profile=profile))
        try:
            found = request.probes.identify(case, calls)
        except DeclinedError as reason:
            if calls.accepted:
                raise BackendError(f"{name}: {LATE_DECLINE}: {reason}".removesuffix(": ")) from None
            reasons.append(f"{name}: {reason}".removesuffix(": "))
        except BackendError as error:
            raise BackendError(f"{name}: {error}") from None
        else:
            return Probed(found, profile, calls.judged, calls.forbidden())
    raise DeclinedError(f"it declined every product that can be probed, such as {reasons[0]}")


def accumulator_lines(found: Accumulator) -> Iterator[tuple[str, str]]:
    """The accumulator in words, as pairs of a title and a text."""
    yield "probed", found.operation
    yield "accumulator", found.summary
    if found.equals:
        yield "same step as", ", ".join(found.equals)
    if found.untold:
        members = (f"{name} ({_any_of(values)})" for name, values in found.untold.items())
        yield "cannot be told", ", ".join(members)
    if found.measured:
        members = (f"{name}={value}".lower() for name, value in found.measured.items())
        yield "measured, but not confirmed", ", ".join(members)
    if found.switches:
        yield "switches", ", ".join(f"{name}={value}" for name, value in found.switches.items())


def _any_of(values: Sequence[int | str]) -> str:
    first, last = values[0], values[-1]
    if isinstance(first, int) and isinstance(last, int) and 2 < len(values) == last - first + 1:
        return f"{first} to {last}"
    return " or ".join(map(str, values))


def accumulator_profile(name: str, backend: str, probed: Probed) -> str:
    """The text of a profile that adds the confirmed switches to the backend's built-in one."""
    found, declared = probed.accumulator, probed.profile
    return render(
        "audit/accumulator.toml",
        header=PROFILE_HEADER,
        name=name,
        base=declared.name if declared.name in PROFILES else declared.base,
        source=toml_value(f"What `fpconform audit` saw of the accumulator of {backend}"),
        lines=accumulator_lines(replace(found, switches={})),
        found=found,
        toml_value=toml_value,
    ).decode()
