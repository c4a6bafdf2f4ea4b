"""Writes a fingerprint as a profile file."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from fpconform.audit.calling import WorkerBackend
from fpconform.audit.confirming import confirm
from fpconform.audit.deviations import deviations
from fpconform.audit.fingerprint import Inferred, common_value, infer
from fpconform.audit.matrix import Deviation
from fpconform.audit.notation import conversion_name
from fpconform.audit.probes import Observation, observe
from fpconform.base.templates import render
from fpconform.base.toml_text import toml_value
from fpconform.catalog.registry import PROFILES
from fpconform.harness.answers import Match
from fpconform.model.formats import Format, is_built_in
from fpconform.model.policy import SWITCHES
from fpconform.model.policy.declaration import setting
from fpconform.model.profiles.format_tables import table_of_one_side
from fpconform.model.profiles.profile import OCP, Profile, Provenance

PROFILE_HEADER = "# Written by `fpconform audit --write-profile`, which may replace it."

_MOST_DEVIATIONS = 40
_LONGEST_STEM = 39  # With the suffix, the longest name that a profile may have.


def profile_name(path: Path) -> str:
    name = re.sub(r"^[^A-Za-z0-9]+|[^A-Za-z0-9_.-]", "", path.stem)[:_LONGEST_STEM] or "backend"
    return f"{name}-observed" if name.lower() in PROFILES else name


@dataclass
class Draft:
    """A profile that extends the nearest built-in one with the inferred switches."""

    name: str
    source: str
    base: Profile
    switches: dict[str, Any] = field(default_factory=dict)
    overrides: dict[str, dict[str, Any]] = field(default_factory=dict)
    unobserved: list[str] = field(default_factory=list)
    unfitted: list[str] = field(default_factory=list)

    @property
    def profile(self) -> Profile:
        return self.base.extend(
            self.name, self.source, Provenance.OBSERVED, self.overrides, **self.switches
        )

    def withdraw(self, switch: str, target: Format) -> None:
        """Drop a strict switch's demand on one format."""
        changes = self.overrides.setdefault(target.name, {})
        if SWITCHES[switch].takes_code:
            changes.pop(switch, None)
        else:
            changes[switch] = SWITCHES[switch].choices[0]


def observed_profile(
    name: str, backend: WorkerBackend, formats: Sequence[Format]
) -> tuple[str | None, Sequence[Deviation]]:
    """The text of the backend's profile, if it answers any probe, and the answers that break it."""
    # A backend may choose its behaviour by the profile's name, so call it as `check` then will.
    named = replace(OCP, name=name)
    call = partial(backend.call, named)
    if not (observations := observe(call, formats)):
        return None, ()
    inferred = infer(observations, call, ask=partial(backend.ask, named))
    draft = draft_profile(name, backend.title, inferred)
    refuted, wrong = confirm(draft.profile, observations, partial(backend.call, draft.profile))
    for target, switches in refuted.items():
        for switch in switches:
            draft.withdraw(switch, target)
    # A table says more than a probe of the same case.
    tabled = {conversion_name(seen.probe.case) for seen in wrong}
    probed = [seen for seen in observations if conversion_name(seen.probe.case) not in tabled]
    unexplained = deviations(draft.profile, probed + wrong, partial(backend.call, draft.profile))
    audited = [target.name for target in inferred.fits]
    return profile_text(draft, audited, unexplained), unexplained


def draft_profile(name: str, backend: str, inferred: Inferred) -> Draft:
    base = PROFILES[inferred.fingerprint.nearest]
    for seen in inferred.observations:
        # A chip's profile may leave some of the backend's operations unchecked.
        is_unchecked = replace(seen.probe.case, profile=base).unsupported_reason
        if is_unchecked or _excuses(base, seen, inferred):
            base = OCP
            break

    draft = Draft(name, f"What `fpconform audit` saw of {backend}", base)
    for switch in SWITCHES:
        if not (found := common_value(switch, inferred.fits)):
            draft.unobserved.append(switch)
            continue
        common, others = found
        # Answers that no value fits may be a fault. To call them unspecified would absorb it.
        if any(map(_is_unspecified, (common, *others.values()))):
            draft.unfitted.append(switch)
        if common is not None and not _is_unspecified(common):
            draft.switches[switch] = common
        for target, value in others.items():
            kept = base.policy_for(target).value(switch) if _is_unspecified(value) else value
            draft.overrides.setdefault(target.name, {})[switch] = kept
    return draft


def _excuses(base: Profile, seen: Observation, inferred: Inferred) -> bool:
    """Whether the profile leaves open an answer that `ocp` forbids and that no switch fits."""
    target = seen.probe.case.target
    policies = (base.policy_for(target), inferred.fits[target].policy)
    open_in_base, open_in_fit = (
        seen.probe.expected(policy).match == Match.UNSPECIFIED.value for policy in policies
    )
    return bool((seen.wrong(OCP.policy) & open_in_base & open_in_fit).any())


def profile_text(draft: Draft, audited: Sequence[str], unexplained: Sequence[Deviation]) -> str:
    tables: dict[tuple[str, str], dict[str, str]] = {}
    for target, changes in draft.overrides.items():
        for switch, value in _as_toml(changes).items():
            tables.setdefault((table_of_one_side(switch), target), {})[switch] = value
    return render(
        "audit/profile.toml",
        header=PROFILE_HEADER,
        name=draft.name,
        base=draft.base.name,
        source=toml_value(draft.source),
        switches=_as_toml(draft.switches),
        formats={key: table for key, table in tables.items() if is_built_in(key[1])},
        own_formats={key: table for key, table in tables.items() if not is_built_in(key[1])},
        audited=audited,
        unobserved=draft.unobserved,
        unfitted=draft.unfitted,
        deviations=unexplained[:_MOST_DEVIATIONS],
        more=max(len(unexplained) - _MOST_DEVIATIONS, 0),
    ).decode()


def _is_unspecified(value: Any) -> bool:
    return setting(value) == "unspecified"


def _as_toml(switches: dict[str, Any]) -> dict[str, str]:
    return {
        name: hex(value) if SWITCHES[name].takes_code else toml_value(setting(value))
        for name, value in switches.items()
    }
