"""The selected cases that have no results file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from fpconform.baseline.entries import Baseline
from fpconform.catalog.selection import Selected, Selection
from fpconform.harness.errors import InputError
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import OCP

NO_FILE = "it has no results file"


class Missing(NamedTuple):
    failing: list[Selected]
    """The cases that must fail for having no file."""

    gaps: list[str]

    ids: tuple[str, ...] = ()
    """All the cases that have none."""

    selected: int = 0


def without_files(
    selection: Selection, verified: Sequence[Case], baseline: Baseline, *, require_all: bool
) -> Missing:
    is_narrowed = bool(replace(selection, profile=()).arguments())
    # A chip's own instructions say nothing of the profile that the generic cases are wanted in.
    generic = [case for case in verified if OCP in case.operation.default_profiles([OCP])]
    profiles = dict.fromkeys(case.profile for case in generic)
    try:
        selected = selection.cases(list(profiles) or [OCP])
    except InputError as error:
        # The files may all be of roundings or formats that a suite has only on request.
        return Missing([], [str(error)])
    gaps = selection.selected_nothing([each.case for each in selected])
    have_files = {case.id for case in verified}
    missing = [each for each in selected if each.case.id not in have_files]
    found = Missing(missing, gaps, tuple(each.case.id for each in missing), len(selected))
    if require_all:
        return found
    # With no selection, one file may be verified at a time against a baseline of them all.
    lost = [each for each in missing if baseline.supports(each.case.id, MAIN_ROUTE)]
    return found._replace(failing=lost if is_narrowed else [])
