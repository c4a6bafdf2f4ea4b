"""`fpconform check`: runs the selected cases on a backend, in worker processes."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, pairwise, takewhile
from typing import Any

import numpy as np

from fpconform.backends.finding import Backend, Declared, backend_name, loaded_files
from fpconform.backends.preparing import MOST_CASES, Batch, prepare
from fpconform.base.workers import Lost, Pool, Together, in_turn
from fpconform.baseline.entries import Baseline, Key
from fpconform.catalog.contract import Contract
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import find_profile
from fpconform.catalog.selection import Selection
from fpconform.check.annotation import Settled, with_errors
from fpconform.check.parts import refusal, start
from fpconform.check.plan import Task, deal, tasks_for
from fpconform.check.profiles.former import former_tasks
from fpconform.check.results import (
    SUPPORT,
    Report,
    Result,
    RunRecord,
    Shard,
    Status,
    Unfinished,
    changed_files,
)
from fpconform.check.resuming import resumed
from fpconform.check.routes import Routes
from fpconform.check.sweep.causes import with_causes
from fpconform.check.sweep.combine import combine, finished
from fpconform.harness.errors import (
    BackendError,
    InputError,
    UnacceptableError,
    located,
)
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import OCP, Profile
from fpconform.vectors.sweeps import NOTHING_SWEPT

_Job = tuple[Task, int] | Batch


@dataclass(frozen=True)
class Check:
    backend: Backend
    selection: Selection
    routes: Sequence[str] = ()
    scales: tuple[int, ...] = ()
    """The scales of a sweep. Empty: no sweep."""

    shard: Shard = Shard()  # noqa: RUF009  # A tuple.


class Run:
    """One shard's work, and what has come of it so far."""

    def __init__(
        self,
        request: Check,
        about: Declared,
        baseline: Baseline,
        record: RunRecord,
        to_rewrite: Baseline,
    ) -> None:
        self._request, self._name, self._note = request, backend_name(request.backend), about.note
        routes = Routes(about, request.routes, baseline)
        profiles = declared_profiles(self._name, about)
        selected = request.selection.for_backend(
            [Selection(**options) for options in about.cases], profiles
        )
        cases = [case for case, _ in selected]
        if about.is_one_conversion:
            _require_one_conversion(self._name, cases)
        tasks = [
            task
            for chosen in selected
            for task in tasks_for(request.backend, chosen, routes, request.scales)
        ]
        declared = tuple(profile.name for profile in profiles)
        self._record = replace(
            record,
            suite=request.selection.suite_names,
            tools=about.tools,
            files=about.files,
            options=about.options,
            contract=Contract.of(request.selection, cases, profiles),
            gaps=(*request.selection.selected_nothing(cases), *_swept_nothing(request, cases)),
            sweep=bool(request.scales),
            declared_profiles=() if request.selection.profile else declared,
        )
        self._earlier_files: Mapping[str, str] = {}
        parts, self._plan = deal(tasks, request.shard, baseline.known)
        self._work = [(task, mine) for task, mine in zip(tasks, parts, strict=True) if mine]
        own = [task for task in tasks if task.case.profile.name in self._record.declared_profiles]
        former = former_tasks(own, baseline.plus(to_rewrite))
        self._former = list(former) if request.shard.number == 1 else []
        self._dropped: dict[int, Result] = {}
        self._state: dict[Key, Unfinished] = {}
        self._tasks, self._supports_any = tasks, False
        self._prepares = about.prepares
        self._with_causes: dict[Key, Result] = {}  # A long run reports many times.

    def resume(self, earlier: Report) -> None:
        self._state = resumed(earlier, self.report(), self._work)
        if self._state:
            self._earlier_files = earlier.run.files
            self._add_files(self._earlier_files)

    def _add_files(self, files: Mapping[str, str]) -> None:
        """A backend may load some of its files only when it is called."""
        if changed := changed_files(self._earlier_files, files):
            raise InputError(f"cannot resume a run of a different build: {changed[0]} has changed")
        self._record = replace(self._record, files={**files, **self._record.files})

    def perform(self, pool: Pool) -> Iterator[tuple[int, int]]:
        """Do what is left. Yields the number of parts done, and of how many, as it goes."""
        sizes = {task.key: len(parts) for task, parts in self._work}
        total = sum(sizes.values())
        done = sum(_settled(state, sizes[key]) for key, state in self._state.items())
        running: dict[int, _Job] = {}

        def jobs() -> Iterator[Any]:
            numbers = count()
            for job in self._jobs(pool):
                running.update((next(numbers), single) for single in in_turn(job))
                yield job

        yield done, total
        for number, outcome in pool.run(_run, jobs()):
            job = running.pop(number)
            if isinstance(job, Batch):
                continue
            assert outcome
            task, part = job
            result, files = (_lost(task, outcome), {}) if isinstance(outcome, Lost) else outcome
            self._add_files(files)
            state = Unfinished(1 << part, result)
            if earlier := self._state.get(task.key):
                state = Unfinished(earlier.done | state.done, combine(earlier.result, result))
                done -= _settled(earlier, sizes[task.key])
            self._state[task.key] = state
            done += _settled(state, sizes[task.key])
            yield done, total
        self._ask_about_former_profiles(pool)
        has_checked = any(state.result.checked for state in self._state.values())
        if self._request.shard.of > 1 and not has_checked:
            self._ask_about_other_shards(pool)

    def _ask_about_former_profiles(self, pool: Pool) -> None:
        for number, answer in pool.run(refusal, self._former):
            if isinstance(answer, Result) and answer.declined:
                self._dropped[number] = replace(answer, coverage=SUPPORT)

    def _ask_about_other_shards(self, pool: Pool) -> None:
        """The backend's cases may all have gone to other shards, which leaves this one empty."""
        for _, answer in pool.run(refusal, takewhile(self._undecided, self._tasks)):
            self._supports_any |= answer is None

    def _jobs(self, pool: Pool) -> Iterator[_Job | Together]:
        """The tables come first, since they find most faults in a small part of the time."""
        tables = self._left(sweeps=False)
        if self._prepares and pool.count:
            yield from _in_batches(tables, pool.count)
        else:
            yield from tables
        yield from self._left(sweeps=True)

    def _left(self, *, sweeps: bool) -> Iterator[tuple[Task, int]]:
        for task, parts in self._work:
            if bool(task.scales) == sweeps:
                yield from ((task, part) for part in parts if self._wanted(task, part))

    def _undecided(self, task: Task) -> bool:
        return bool(self._work) and not self._supports_any

    def _wanted(self, task: Task, part: int) -> bool:
        state = self._state.get(task.key)
        if not state:
            return True
        has_run = (state.done >> part) & 1
        return not (has_run or _over(state.result))

    def _diagnosed(self, result: Result, task: Task) -> Result:
        if task.key not in self._with_causes:
            self._with_causes[task.key] = with_causes(result, task.case)
        return self._with_causes[task.key]

    def report(self) -> Report:
        results, complete = [], True
        for task, parts in self._work:
            state = self._state.get(task.key)
            if state and _settled(state, len(parts)) == len(parts):
                whole = len(parts) == task.parts
                result = finished(state.result, whole=whole)
                results.append(self._diagnosed(result, task) if whole else result)
                continue
            complete = False
            if state:
                status = Status.FAIL if state.result.wrong else Status.ERROR
                reason = f"interrupted after {state.done.bit_count():,} of {len(parts):,} parts"
                results.append(finished(replace(state.result, status=status, reason=reason)))
        results += [self._dropped[number] for number in sorted(self._dropped)]
        unfinished = None if complete else list(self._state.values())
        return Report(
            self._name,
            results,
            self._note,
            self._request.shard,
            self._plan,
            unfinished,
            empty=self._supports_any or not self._work,
            definitions=Definitions.used_by([task.case for task in self._tasks]),
            run=self._record,
        )


def _require_one_conversion(backend: str, cases: Sequence[Case]) -> None:
    found = {(case.operation, case.source, case.target, case.index) for case in cases}
    if len(found) > 1:
        raise InputError(
            f"{backend} is one conversion, and {len(found):,} are selected; name it, as in "
            "--op truncf --src f32 --dst e4m3fn"
        )
    if len({case.rounding for case in cases}) > 1:
        raise InputError(f"{backend} is not told its rounding; name its one mode with --rounding")


def _swept_nothing(request: Check, cases: Sequence[Case]) -> Iterator[str]:
    swept = (case.can_be_swept or case.operation.has_every_input(case) for case in cases)
    if request.scales and not any(swept):
        yield NOTHING_SWEPT


def _lost(task: Task, lost: Lost) -> Result:
    if isinstance(lost.last_word, Settled):
        return with_errors(lost.last_word.result, [lost.reason])
    so_far: Result = lost.last_word or task.unanswered(Status.ERROR, "")
    if not lost.watched:
        return so_far.ending_in(
            UnacceptableError(f"{lost.reason}, outside any call of the backend")
        )
    return so_far.ending_in(BackendError(lost.reason, "hung" if lost.hung else None))


def _over(result: Result) -> bool:
    """Whether one part's result settles its whole task."""
    return result.status in (Status.UNSUPPORTED, Status.ERROR)


def _settled(state: Unfinished, parts: int) -> int:
    """How many of a task's parts need no more work."""
    return parts if _over(state.result) else state.done.bit_count()


def declared_profiles(backend: str, about: Declared) -> list[Profile]:
    with located(f"the profile that {backend} declares"):
        return [find_profile(name) for name in about.profiles] or [OCP]


def _in_batches(jobs: Iterable[tuple[Task, int]], workers: int) -> Iterator[Together]:
    """The fewest batches of whole cases that give every worker the same number of batches."""
    cases = [list(group) for _, group in groupby(jobs, lambda job: job[0].case.id)]
    per_worker = math.ceil(len(cases) / MOST_CASES / workers)
    number = min(per_worker * workers, len(cases))
    for first, last in pairwise(np.linspace(0, len(cases), number + 1, dtype=int)):
        batch = [job for group in cases[first:last] for job in group]
        calls = [(task.route, task.case) for task, _ in batch]
        yield Together([Batch(batch[0][0].backend, calls), *batch])


def _run(job: _Job) -> tuple[Result, dict[str, str]] | None:
    """A part's result, and the backend's files that are loaded by then."""
    if isinstance(job, Batch):
        prepare(job)
        return None
    task, part = job
    result = start(task)(part)
    files = {} if result.declined else loaded_files(task.backend)
    return result, files
