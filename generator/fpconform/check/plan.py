"""Cuts a check into tasks and parts, and deals the parts out to shards."""

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from fpconform.backends.finding import Backend
from fpconform.baseline.entries import Key
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.selection import Selected
from fpconform.check.results import Result, Shard, Status
from fpconform.check.routes import Routes
from fpconform.model.cases import Case
from fpconform.model.format_file import format_table
from fpconform.model.policy import Policy
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.sweeps import sweep_coverage

_PART_BITS = 26  # Under a second for a library: little is lost when a run or a worker stops.


@dataclass(frozen=True)
class Task:
    """One case on one route. A table is one part, and a sweep many."""

    backend: Backend
    case: Case
    route: str
    coverage: Coverage
    scales: tuple[int, ...] = ()
    """The scales to sweep: (0,) if the case has none, and empty if the task runs a table."""

    @cached_property
    def key(self) -> Key:
        coverage = sweep_coverage(self.case, self.scales) if self.scales else self.coverage.value
        return Key(self.case.id, self.route, coverage)

    @property
    def parts(self) -> int:
        if not self.scales:
            return 1
        parts_per_scale = 1 << max(self.case.source.bits - _PART_BITS, 0)
        return len(self.scales) * parts_per_scale

    def part(self, number: int) -> tuple[int, range]:
        """The scale and the inputs of one part of a sweep."""
        place, block = divmod(number, self.parts // len(self.scales))
        size = 1 << min(self.case.source.bits, _PART_BITS)
        return self.scales[place], range(block * size, (block + 1) * size)

    def unanswered(self, status: Status, reason: str) -> Result:
        return Result.unanswered(self.case, self.route, self.key.coverage, status, reason)


def tasks_for(
    backend: Backend,
    selected: Selected,
    routes: Routes,
    scales: tuple[int, ...],
) -> Iterator[Task]:
    """One case's tasks. `scales` is empty unless the run is a sweep."""
    case, coverage = selected
    if scales and case.operation.has_every_input(case):
        coverage = Coverage.EXHAUSTIVE
    yield from (Task(backend, case, route, coverage) for route in routes.of_tables(case))
    if scales and case.can_be_swept:
        swept = case.sweep.scales(scales) if case.sweep else (0,)
        yield from (Task(backend, case, route, coverage, swept) for route in routes.swept)


def deal(tasks: Sequence[Task], shard: Shard, whole: Collection[Key]) -> tuple[list[range], str]:
    """The shard's parts of each task, and a digest of the deal that all the shards have in common.

    A task in `whole` is not split, so that the shard that has it can judge it against a baseline.
    """
    parts, digest, turn = {}, hashlib.sha256(), 0
    swept = {task.case.id for task in tasks if task.scales}
    # A sweep's parts have the same shards whatever the number of routes that its tables run on.
    for task in sorted(tasks, key=lambda task: task.case.id in swept and not task.scales):
        split = task.parts > 1 and shard.of > 1 and task.key not in whole
        first = (shard.number - 1 - turn) % shard.of
        if split:
            parts[task.key] = range(first, task.parts, shard.of)
            turn += task.parts
        else:
            parts[task.key] = range(task.parts if first == 0 else 0)
            turn += 1
        digest.update(json.dumps([task.key, task.parts, split, deciding_facts(task.case)]).encode())
    return [parts[task.key] for task in tasks], digest.hexdigest()[:16]


def deciding_facts(case: Case) -> list[object]:
    """What decides a case's answers. A switch that a later release adds leaves it as it is."""
    settings = case.policy.settings().items() - Policy().settings().items()
    own = Definitions.of((), (), [case.operation]).tables()["operations"].values()
    formats = filter(None, [case.source, case.target, case.second_source])
    return [*map(format_table, formats), sorted(settings), *own]
