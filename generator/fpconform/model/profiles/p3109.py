"""The saturation modes of IEEE P3109, an unapproved draft. No result under them is conformance."""

from fpconform.model.formats import DRAFT
from fpconform.model.policy import Outcome
from fpconform.model.profiles.profile import OCP, Provenance

DRAFT_NOTE = "IEEE P3109 is an unapproved draft: its cases support no claim of conformance."

_SOURCE = "IEEE P3109 interim report 4.0, "
_WITHOUT_INFINITY = [each.name for each in DRAFT.values() if not each.has_infinity]

# Implementations differ on what SatNone gives where the format has no Inf to overflow to.
P3109 = OCP.extend(
    "p3109-draft",
    _SOURCE + "SatNone",
    Provenance.DRAFT,
    overrides={
        name: {"overflow": Outcome.UNSPECIFIED, "infinity": Outcome.UNSPECIFIED}
        for name in _WITHOUT_INFINITY
    },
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
