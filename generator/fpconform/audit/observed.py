"""Writes a fingerprint as a profile file."""

import json
import re
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Any

from fpconform.audit.calling import Caller
from fpconform.audit.deviations import deviations
from fpconform.audit.fingerprint import Inferred, common_value
from fpconform.base.templates import render
from fpconform.catalog.registry import PROFILES
from fpconform.harness.errors import InputError
from fpconform.model.formats import is_built_in
from fpconform.model.policy import SWITCHES, spelling
from fpconform.model.profiles.profile import OCP, Provenance

_HEADER = "# Written by `fpconform audit --write-profile`, which may replace it."
_MOST_DEVIATIONS = 40
_LONGEST_STEM = 39  # With the suffix, the longest name that a profile may have.


def profile_name(path: Path) -> str:
    name = re.sub(r"^[^A-Za-z0-9]+|[^A-Za-z0-9_.-]", "", path.stem)[:_LONGEST_STEM] or "backend"
    return f"{name}-observed" if name.lower() in PROFILES else name


def require_replaceable(path: Path) -> None:
    if path.suffix.lower() != ".toml":
        raise InputError(f"cannot write {path}: --profile reads only files that end in .toml")
    try:
        ours = not path.is_file() or path.read_bytes().startswith(_HEADER.encode())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    if not ours:
        raise InputError(f"will not overwrite {path}: `fpconform audit` did not write it")


def profile_text(name: str, backend: str, inferred: Inferred, call: Caller) -> str:
    """A profile that extends the nearest built-in one with the inferred switches."""
    base = PROFILES[inferred.fingerprint.nearest]
    if any(replace(each.probe.case, profile=base).obstacle for each in inferred.observations):
        base = OCP  # The chip's profile would leave some of the backend's operations unchecked.

    switches: dict[str, Any] = {}
    overrides: dict[str, dict[str, Any]] = {}
    unobserved, unfitted = [], []
    for switch in SWITCHES:
        if not (found := common_value(switch, inferred.fits)):
            unobserved.append(switch)
            continue
        common, others = found
        # Answers that no value fits may be a fault. To call them unspecified would absorb it.
        if any(map(_is_unspecified, (common, *others.values()))):
            unfitted.append(switch)
        if common is not None and not _is_unspecified(common):
            switches[switch] = common
        for target, value in others.items():
            kept = getattr(base.policy_for(target), switch) if _is_unspecified(value) else value
            overrides.setdefault(target.name, {})[switch] = kept

    source = f"The answers of {backend} to `fpconform audit`"
    profile = base.extend(name, source, Provenance.OBSERVED, overrides, **switches)
    unexplained = deviations(profile, inferred.observations, call)
    tables = {target: _as_toml(changes) for target, changes in overrides.items()}
    return render(
        "audit/profile.toml",
        header=_HEADER,
        name=name,
        base=base.name,
        source=json.dumps(source.encode(errors="replace").decode(), ensure_ascii=False),
        switches=_as_toml(switches),
        formats={target: each for target, each in tables.items() if is_built_in(target)},
        own_formats={target: each for target, each in tables.items() if not is_built_in(target)},
        unobserved=unobserved,
        unfitted=unfitted,
        deviations=unexplained[:_MOST_DEVIATIONS],
        more=max(len(unexplained) - _MOST_DEVIATIONS, 0),
    ).decode()


def _is_unspecified(value: Any) -> bool:
    return spelling(value) == "unspecified"


def _as_toml(switches: dict[str, Any]) -> dict[str, str]:
    return {
        name: f'"{value.value}"' if isinstance(value, Enum) else spelling(value)
        for name, value in switches.items()
    }
