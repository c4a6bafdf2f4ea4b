"""Judges a record by running `check`'s own code on its playback."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from fpconform.baseline.entries import Key
from fpconform.catalog.case_ids import case_of
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import earlier_tables
from fpconform.catalog.selection import Selection
from fpconform.catalog.suites import Suite
from fpconform.check.parts import last_table, start
from fpconform.check.plan import Task
from fpconform.check.results import Result, Status
from fpconform.check.sweep.causes import with_causes
from fpconform.check.sweep.combine import combine, finished
from fpconform.harness.errors import InputError, located
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.render.c.record import calls_digest
from fpconform.vectors.coverage import Coverage, find_coverage
from fpconform.vectors.sweeps import DEFAULT_SCALES
from fpconform.vectors.table import Table
from fpconform.verify.coverage import coverage_in
from fpconform.verify.harness_record.migration import from_second_release
from fpconform.verify.harness_record.playback import Playback
from fpconform.verify.harness_record.reading import RecordedCase, read_record
from fpconform.verify.whole import Verdict


@dataclass
class Recorded:
    """What some records hold."""

    own: Definitions

    suite: Suite | None
    """With none, each case has the coverage that its record gives it."""

    cases: dict[str, Case] = field(default_factory=dict)
    verdicts: dict[Key, Verdict] = field(default_factory=dict)
    coverages: Counter[Coverage] = field(default_factory=Counter)

    def add(self, path: Path) -> None:
        for recorded in read_record(path):
            case, coverage = case_of(recorded.id, self.own), find_coverage(recorded.coverage)
            with located(case.id):
                latest = self._table(case, coverage)
                table = _recorded_edition(latest, recorded.digest)
                result = _judge(recorded, table)
                if result.key in self.verdicts:
                    raise InputError("it is given twice")
            newer = 0 if recorded.is_sweep else latest.checked - table.checked
            self.cases[case.id], self.verdicts[result.key] = case, Verdict(result, newer=newer)
            self.coverages[coverage] += 1

    def narrowing(self, selection: Selection) -> Selection:
        """The cases that should be there. Records of something else altogether are refused."""
        if not self.cases:
            return selection
        for option, values in vars(replace(selection, suite=())).items():
            alone = Selection(**{option: values})
            if values and len(alone.selected_nothing(self.cases.values())) == len(values):
                raise InputError(f"the record has no case of {' '.join(alone.arguments())}")
        # Each coverage is also the name of a suite.
        ((commonest, _),) = self.coverages.most_common(1)
        return replace(selection, suite=selection.suite or (commonest.value,))

    def _table(self, case: Case, coverage: Coverage) -> Table:
        if self.suite and coverage_in(self.suite, case) is not coverage:
            raise InputError(f"the suite {self.suite.name} has no {coverage.value} table of it")
        return last_table(case, coverage)


def _recorded_edition(latest: Table, digest: str) -> Table:
    for table in chain([latest], earlier_tables(latest)):
        if calls_digest(table) == digest:
            return table
    # That was the first edition, which is the one that release 0.2.0 had.
    if migrated := from_second_release(table, digest):
        return migrated
    raise InputError(
        "the record is from a suite with other inputs or answers; generate and verify "
        "with the same fpconform and the same TOML files"
    )


def _judge(recorded: RecordedCase, table: Table) -> Result:
    case = table.case
    scales = case.sweep.scales(DEFAULT_SCALES) if case.sweep and recorded.is_sweep else ()
    if recorded.is_sweep and not scales:
        raise InputError("the record has a sweep of a case that cannot be swept")
    playback = Playback(recorded, case)
    task = Task(playback, case, MAIN_ROUTE, table.coverage, scales)
    run_part = start(task, table)
    result = run_part(0)
    for part in range(1, task.parts):
        if not result.broke and result.status is not Status.UNSUPPORTED:
            result = combine(result, run_part(part))
    # After a wrong answer come calls that `check` makes only for some kinds of fault.
    if playback.ran_out or (result.status is Status.PASS and not playback.is_spent):
        raise InputError("the record's calls are not those that this fpconform makes")
    return with_causes(finished(result), case)
