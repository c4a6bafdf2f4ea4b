"""The inputs of a fingerprint: for every switch, some that tell its values apart."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from operator import attrgetter

import numpy as np

from fpconform.audit.calling import Caller
from fpconform.harness.answers import Expected, rejects
from fpconform.harness.arrays import Bits, Mask, Operands, thin
from fpconform.harness.errors import BackendError, DeclinedError
from fpconform.model.cases import Case, plain_case
from fpconform.model.elementwise import (
    CONVERT,
    EXTF,
    FLAGS_OF,
    SCALING_EXTF,
    SCALING_TRUNCF,
    TRUNCF,
)
from fpconform.model.formats import (
    BF16,
    F4E2M1FN,
    F8E5M2,
    F8E8M0FNU,
    F16,
    F32,
    F64,
    WIDE,
    Format,
)
from fpconform.model.grid import UNIT_SCALE, half_steps, with_signs
from fpconform.model.policy import SWITCHES, Policy
from fpconform.model.profiles.profile import OCP, Profile
from fpconform.model.rounding import Rounding
from fpconform.vectors.magnitudes import at_half_steps, dropped_bits, grid, specials

# Both ends, NaN, and scales that f16 cannot hold, which tell exact scaling from stepwise.
_SCALES = np.array([0, 97, 120, UNIT_SCALE, 143, 150, 254, 255], np.uint8)
# 1 and 4; then 1.5, -2, -3.25 and 7.5, which have a meaning only by their exponent field.
_FLOAT_SCALES = np.array([1, 4, 1.5, -2, -3.25, 7.5], np.float32).view(np.uint32)
# Both ends, both sides of the middle, and one near each quarter.
_SEEDS = np.array([0, 0x3C000000, 0x7FFFFFFF, 0x80000000, 0xC4000000, 0xFFFFFFFF], np.uint32)

# Inputs that are crossed with scales or seeds are thinned, to keep a probe small.
_LOWEST_MIDPOINTS = 3  # They are always kept, since a seed rule may differ among subnormals.
_SPREAD_POINTS = 8
_SPREAD_CODES = 14
_NAN_CODES = 2
_SUBNORMAL_STRIDE = 3  # Binades between the probed subnormals of a wide format.


class Probe:
    """Some inputs of one case, and the switches that can change their answers."""

    def __init__(self, case: Case, operands: Operands) -> None:
        self.case, self.operands = case, operands
        self.switches = tuple(
            name for name, switch in SWITCHES.items() if switch.applies(case.conversion)
        )
        self._values = attrgetter(*self.switches) if self.switches else lambda policy: ()
        self._answers: dict[object, Expected] = {}
        self._observations: dict[bytes, Observation] = {}

    def expected(self, policy: Policy) -> Expected:
        # Most policies differ only in switches that cannot matter here, and so share answers.
        key = self._values(policy)
        if (answers := self._answers.get(key)) is None:
            answers = self._answers[key] = answers_under(policy, self.case, self.operands)
        return answers

    def observed(self, got: Bits) -> "Observation":
        """Backends and profiles that answer alike get the same one, and share what is inferred."""
        return self._observations.setdefault(got.tobytes(), Observation(self, got))


@dataclass(frozen=True, eq=False)
class Observation:
    """A backend's answers to a probe."""

    probe: Probe
    got: Bits

    def wrong(self, policy: Policy) -> Mask:
        """Where a policy rules out the backend's answer."""
        return self.rejected_by(self.probe.expected(policy))

    def rejected_by(self, answers: Expected) -> Mask:
        return rejects(answers, self.got, self.probe.case.layout.results.encoding)


def answers_under(policy: Policy, case: Case, operands: Operands) -> Expected:
    return replace(case, profile=_profile_of(policy)).evaluate(operands)


@lru_cache(maxsize=1)
def _profile_of(policy: Policy) -> Profile:
    return replace(OCP, policy=policy)


def observe(call: Caller, formats: Iterable[Format]) -> list[Observation]:
    """The answers to every probe of these narrow formats that the backend answers."""
    observations = []
    for narrow in formats:
        for probe in probes(narrow):
            with suppress(DeclinedError, BackendError):  # `call` keeps the errors.
                observations.append(probe.observed(call(probe.case, probe.operands)))
    return observations


@cache
def probes(narrow: Format) -> Sequence[Probe]:
    values = (*_narrowings(narrow), *_widenings(narrow))
    flags = (
        Probe(replace(probe.case, operation=FLAGS_OF[probe.case.operation]), probe.operands)
        for probe in values
        if probe.case.operation in FLAGS_OF and probe.case.rounding is Rounding.NEAREST_EVEN
    )
    return (*values, *flags)


def _narrowings(narrow: Format) -> Iterator[Probe]:
    truncf = plain_case(TRUNCF, F32, narrow)
    steps = np.union1d(with_signs(F32, grid(F32, narrow)), _extremes(F32, narrow))
    yield Probe(truncf, {"x": steps})
    if not narrow.has_zero:
        for rounding in (Rounding.UPWARD, Rounding.TOWARD_ZERO):
            yield Probe(replace(truncf, rounding=rounding), {"x": steps})
    # A rule for NaN's bits or sign must hold from every source before it is called one.
    for source in (F16, BF16, F64):
        x = specials(source)
        if source == F16:  # Its subnormals are large enough to show whether inputs are flushed.
            x = np.union1d(x, _subnormals(source))
        yield Probe(replace(truncf, source=source), {"x": with_signs(source, x)})
    for source in (F4E2M1FN, F8E5M2, F8E8M0FNU):
        if source != narrow:
            yield Probe(plain_case(CONVERT, source, narrow), {"x": _codes(source)})

    midpoints = half_steps(narrow)[1 : 2 * narrow.largest : 2]
    midpoints = np.union1d(midpoints[:_LOWEST_MIDPOINTS], thin(midpoints, _SPREAD_POINTS))
    ties = with_signs(F32, at_half_steps(F32, narrow, midpoints))
    seeded = np.union1d(ties, dropped_bits(F32, narrow))
    yield _crossed(replace(truncf, rounding=Rounding.STOCHASTIC), seeded, "seed", _SEEDS)
    scaled = plain_case(SCALING_TRUNCF, F32, narrow)
    yield _crossed(replace(scaled, scale_format=F32), ties, "scale", _FLOAT_SCALES)
    for source in (F32, F16):
        exact = at_half_steps(source, narrow, thin(half_steps(narrow)[::2], _SPREAD_POINTS))
        x = np.union1d(with_signs(source, exact), _extremes(source, narrow))
        yield _crossed(replace(scaled, source=source), x, "scale", _SCALES)


def _widenings(narrow: Format) -> Iterator[Probe]:
    codes = _codes(narrow)
    some = np.union1d(thin(codes, _SPREAD_CODES), codes[narrow.nans.holds(codes)][:_NAN_CODES])
    for target in WIDE:
        yield Probe(plain_case(EXTF, narrow, target), {"x": codes})
        scaled = plain_case(SCALING_EXTF, narrow, target)
        yield _crossed(scaled, some, "scale", _SCALES)
        yield _crossed(replace(scaled, scale_format=F32), some, "scale", _FLOAT_SCALES)


def _codes(narrow: Format) -> Bits:
    return np.arange(1 << narrow.bits).astype(narrow.dtype)


def _subnormals(wide: Format) -> Bits:
    powers = np.arange(0, wide.mantissa_bits, _SUBNORMAL_STRIDE)
    subnormals: Bits = (1 << powers).astype(wide.dtype)
    return subnormals


def _extremes(wide: Format, narrow: Format) -> Bits:
    """The specials, subnormals, and values far over the narrow format's range."""
    (top,) = at_half_steps(wide, narrow, np.array([2 * narrow.largest]))
    too_large = np.linspace(int(top), wide.largest, _SPREAD_POINTS, dtype=np.int64)
    magnitudes = np.concatenate([specials(wide), _subnormals(wide), too_large.astype(wide.dtype)])
    return with_signs(wide, magnitudes)


def _crossed(case: Case, x: Bits, name: str, values: Bits) -> Probe:
    """A probe of every `x` with every value of the operand `name`."""
    return Probe(case, {"x": np.tile(x, len(values)), name: np.repeat(values, len(x))})
