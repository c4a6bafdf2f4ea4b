"""Profiles: named sets of switches, each with its source."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import Any, Self

from fpconform.base.origin import Origin
from fpconform.model.formats import Format
from fpconform.model.policy import Policy
from fpconform.model.policy.choices import FloatScale, Outcome, Scaling
from fpconform.model.policy.declaration import FamilySwitches


class Provenance(Enum):
    DOCUMENTED = "documented"
    OBSERVED = "observed"
    DRAFT = "draft"
    SECOND_HAND = "second-hand"  # From another's account of a document.
    UNCONFIRMED = "unconfirmed"  # From documents and models of hardware that it has not run on.


@dataclass(frozen=True)
class Chip:
    """Hardware that has only some operations. A family extends it with what its chips can do."""

    name: str

    def has(self, operation: str) -> bool:
        """Whether it has a generic operation that suites run only on request, such as flags."""
        return False

    def element_unsupported_reason(self, what: str, narrow: Format, *, scaled: bool) -> str | None:
        """Why it has no instruction that converts single values of `narrow`, if it has none."""
        return None


@dataclass(frozen=True)
class Processor(Chip):
    """A CPU, whose casts have no scale and whose flags can be read."""

    casts: Mapping[str, tuple[Format, ...]] = field(hash=False)
    """The narrow formats of each generic operation that it has."""

    def has(self, operation: str) -> bool:
        return operation.removesuffix(".flags") in self.casts

    def element_unsupported_reason(self, what: str, narrow: Format, *, scaled: bool) -> str | None:
        formats = self.casts.get(what.removesuffix(".flags"))
        if not formats:
            return f"{self.name} has no instruction for {what}"
        if narrow not in formats:
            names = " and ".join(kind.name for kind in formats)
            return f"{self.name} has only {names} for {what}, not {narrow.name}"
        return None


@dataclass(frozen=True)
class Profile:
    name: str
    source: str
    evidence: Provenance = Provenance.DOCUMENTED
    policy: Policy = field(default_factory=Policy)
    overrides: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)
    """Switches that differ for one result format, by its name."""

    chip: Chip | None = None
    """The hardware that it describes, which decides the operations that it has."""

    settings: Mapping[str, str | int] = field(default_factory=dict, hash=False)
    """What a backend must set to follow it, besides switches: an opset, or a chip's mode."""

    base: str = ""
    """The name of the profile that it extends."""

    released: "Profile | None" = field(default=None, compare=False)
    """The profile before its answers were corrected. Released cases keep the inputs it chose."""

    source_overrides: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, hash=False)
    """Switches that differ for one source format. `overrides` wins where both set a switch."""

    vendor: str = field(default="", compare=False, repr=False)
    """Whose hardware, software or standard it describes."""

    origin: Origin | None = field(default=None, compare=False, repr=False)
    """The file that declares it, if it is a user's own."""

    def policy_for(self, target: Format, source: Format | None = None) -> Policy:
        of_source = self.source_overrides.get(source.name, {}) if source else {}
        changes = {**of_source, **self.overrides.get(target.name, {})}
        return self.policy.changed(**changes) if changes else self.policy

    def extend(
        self,
        name: str,
        source: str,
        evidence: Provenance | None = None,
        overrides: Mapping[str, Mapping[str, Any]] | None = None,
        *,
        vendor: str | None = None,
        **switches: Any,
    ) -> Self:
        """A changed copy. A switch set here also replaces the inherited overrides of it."""
        merged = _without(self.overrides, switches)
        for target, changes in (overrides or {}).items():
            merged[target] = {**merged.get(target, {}), **changes}
        released = self.released
        return replace(
            self,
            name=name,
            source=source,
            vendor=vendor or self.vendor,
            evidence=evidence or self.evidence,
            policy=self.policy.changed(**switches),
            overrides=merged,
            source_overrides=_without(self.source_overrides, switches),
            base=self.name,
            released=released and released.extend(name, source, evidence, overrides, **switches),
        )

    def saturating(self, source: str, **switches: Any) -> Self:
        """Its twin `NAME-sat`, in which overflow and Inf give the largest value."""
        clamps: dict[str, Any] = {"overflow": Outcome.SATURATE, "infinity": Outcome.SATURATE}
        return self.extend(f"{self.name}-sat", source, **clamps, **switches)

    def with_chip(self, chip: Chip) -> Self:
        return replace(self, chip=chip)

    def with_switches(self, switches: FamilySwitches) -> Self:
        """Set a family's switches. `extend` takes them only once the family is registered."""
        return replace(self, policy=self.policy.with_switches(switches))

    def with_settings(self, **settings: str | int) -> Self:
        return replace(self, settings={**self.settings, **settings})


def _without(
    overrides: Mapping[str, Mapping[str, Any]], switches: Container[str]
) -> dict[str, dict[str, Any]]:
    return {
        name: {switch: value for switch, value in changes.items() if switch not in switches}
        for name, changes in overrides.items()
    }


OCP = Profile(
    "ocp", "OCP OFP8 1.0, not saturating, and MX 1.0; other formats in the IEEE way", vendor="OCP"
)
OCP_SAT = OCP.saturating("OCP OFP8 1.0, saturating, and MX 1.0")

MLIR = OCP.extend(
    "mlir",
    "MLIR 22's arith dialect for scaling; `ocp` where the dialect is silent",
    scaling=Scaling.STEPWISE,
    products_beyond_f32=True,
    vendor="LLVM",
)

REAL_SCALE = OCP.extend(
    "real-scale",
    "`ocp` with f32 scales that count with their whole value, as in per-tensor FP8",
    Provenance.OBSERVED,
    float_scale=FloatScale.VALUE,
    vendor="fpconform",
)
REAL_SCALE_SAT = REAL_SCALE.saturating(
    "`ocp-sat` with f32 scales that count with their whole value"
)
