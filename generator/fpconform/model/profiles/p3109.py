"""The saturation modes of IEEE P3109, an unapproved draft. No result under them is conformance."""

from dataclasses import replace

from fpconform.model.formats import DRAFT, Format
from fpconform.model.policy.choices import Outcome
from fpconform.model.profiles.profile import OCP, Provenance

DRAFT_NOTE = "IEEE P3109 is an unapproved draft: its cases support no claim of conformance."

_SOURCE = "IEEE P3109 interim report 4.0, "
_WITHOUT_INFINITY = [kind.name for kind in DRAFT.values() if not kind.has_infinity]


def _sat_none(target: Format) -> dict[str, Outcome]:
    """Where SatNone (4.7.5) differs from IEEE 754's rules."""
    switches: dict[str, Outcome] = {}
    if not target.has_infinity:
        switches |= {"overflow": Outcome.SATURATE, "infinity": Outcome.SATURATE}
    if not target.signed:
        switches["negative"] = Outcome.NAN_AFTER_ROUNDING
    return switches


_SAT_NONE = OCP.extend(
    "p3109-draft",
    _SOURCE + "SatNone",
    Provenance.DRAFT,
    overrides={name: _sat_none(target) for name, target in DRAFT.items()},
    vendor="IEEE",
)
_LEFT_OPEN = {"overflow": Outcome.UNSPECIFIED, "infinity": Outcome.UNSPECIFIED}
P3109 = replace(
    _SAT_NONE, released=replace(OCP, overrides=dict.fromkeys(_WITHOUT_INFINITY, _LEFT_OPEN))
)
_SAT_FINITE = P3109.extend(
    "p3109-draft-satfinite",
    _SOURCE + "SatFinite",
    overflow=Outcome.SATURATE,
    infinity=Outcome.SATURATE,
    negative=Outcome.ZERO,
)
_SAT_PROPAGATE = _SAT_FINITE.extend(
    "p3109-draft-satpropagate",
    _SOURCE + "SatPropagate",
    overrides={name: {"infinity": Outcome.SATURATE} for name in _WITHOUT_INFINITY},
    infinity=Outcome.IEEE,
)
P3109_PROFILES = (P3109, _SAT_FINITE, _SAT_PROPAGATE)
