"""The selected cases that have no results file."""

from collections.abc import Sequence
from dataclasses import replace

from fpconform.baseline.entries import Baseline
from fpconform.catalog.contract import Contract
from fpconform.catalog.selection import Selected, Selection
from fpconform.check.results import RunRecord
from fpconform.harness.errors import InputError
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import OCP

NO_FILE = "it has no results file"


def without_files(
    selection: Selection, verified: Sequence[Case], baseline: Baseline, record: RunRecord
) -> tuple[list[Selected], RunRecord]:
    """The cases that must fail for having no file, and the record with all that have none."""
    # A chip's own instructions say nothing of the profile that the generic cases are wanted in.
    generic = [case for case in verified if OCP in case.operation.default_profiles([OCP])]
    profiles = list(dict.fromkeys(case.profile for case in generic)) or [OCP]
    try:
        selected = selection.cases(profiles)
    except InputError as error:
        # The files may all be of roundings or formats that a suite has only on request.
        contract = Contract.of(selection, verified, profiles)
        return [], replace(record, gaps=(str(error),), contract=contract)
    gaps = selection.selected_nothing([case for case, _ in selected])
    have_files = {case.id for case in verified}
    missing = [wanted for wanted in selected if wanted.case.id not in have_files]
    ids = tuple(case.id for case, _ in missing)
    contract = Contract.of(selection, [*verified, *(case for case, _ in missing)], profiles)
    record = replace(
        record, gaps=tuple(gaps), without_files=ids, selected=len(selected), contract=contract
    )
    if record.require_all:
        return missing, record
    if not replace(selection, profile=()).arguments():
        # With no selection, one file may be verified at a time against a baseline of them all.
        return [], record
    lost = [wanted for wanted in missing if baseline.supports(wanted.case.id, MAIN_ROUTE)]
    return lost, record
