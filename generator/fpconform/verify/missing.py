"""The selected cases that have no results file."""

from collections.abc import Sequence
from dataclasses import replace

from fpconform.baseline.entries import Baseline
from fpconform.catalog.selection import Selected, Selection
from fpconform.harness.errors import InputError
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import OCP

NO_FILE = "it has no results file"


def without_files(
    selection: Selection, verified: Sequence[Case], baseline: Baseline, *, require_all: bool
) -> tuple[list[Selected], list[str]]:
    """The missing cases that must fail, and lines on what was not tested."""
    is_narrowed = bool(replace(selection, profile=()).arguments())
    profiles = dict.fromkeys(case.profile for case in verified if case.operation.is_elementwise)
    try:
        selected = selection.cases(list(profiles) or [OCP])
    except InputError as error:
        # The files may all be of roundings or formats that a suite has only on request.
        return [], [str(error)]
    gaps = selection.selected_nothing([each.case for each in selected])
    have_files = {case.id for case in verified}
    missing = [each for each in selected if each.case.id not in have_files]
    if missing:
        gaps.append(
            f"{len(missing):,} of the {len(selected):,} selected cases have no results file, "
            f"such as {missing[0].case.id}"
        )
    if require_all:
        return missing, gaps
    # With no selection, one file may be verified at a time against a baseline of them all.
    lost = [each for each in missing if baseline.supports(each.case.id, MAIN_ROUTE)]
    return (lost if is_narrowed else []), gaps
