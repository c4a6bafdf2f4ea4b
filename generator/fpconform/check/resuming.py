"""Decides what --resume keeps of an interrupted run."""

from collections.abc import Sequence

from fpconform.baseline.entries import Key
from fpconform.check.plan import Task, deciding_facts
from fpconform.check.results import Report, Unfinished
from fpconform.harness.errors import InputError

Work = Sequence[tuple[Task, range]]
"""A shard's tasks, each with its own parts."""


def resumed(earlier: Report, now: Report, work: Work) -> dict[Key, Unfinished]:
    """The progress to go on from. `now` is the report of this run, before it has done anything."""
    states = {state.result.key: state for state in earlier.unfinished or ()}
    same_release = earlier.run.version == now.run.version
    same_plan = earlier.plan == now.plan if same_release else _fits(earlier, work)
    if (earlier.backend, earlier.shard) != (now.backend, now.shard) or not same_plan:
        raise InputError("it is from a run with another backend, selection or shard")
    if states and (difference := earlier.other_build(now)):
        raise InputError(f"it is of a different build: {difference}")
    if not earlier.intact:
        raise InputError("it was changed after it was written: its checksum does not match")
    # Another release's tables may have had other answers, and are quick to run again.
    kept = [task.key for task, _ in work if same_release or task.scales]
    return {key: states[key] for key in kept if key in states}


def _fits(earlier: Report, work: Work) -> bool:
    """Another release may plan in another way, so its cases and parts are compared instead."""
    cases = {task.key: task.case for task, _ in work}
    for result in earlier.results:
        if result.key not in cases:
            return False
        theirs = earlier.case_of(result) if earlier.definitions else cases[result.key]
        if not theirs or deciding_facts(theirs) != deciding_facts(cases[result.key]):
            return False
    ours = {task.key: sum(1 << part for part in parts) for task, parts in work}
    return not any(
        state.done & ~ours.get(state.result.key, 0) for state in earlier.unfinished or ()
    )
