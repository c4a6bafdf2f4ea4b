"""Judges a table in this process, with no command around it."""

from fpconform.backends.calling import Bound
from fpconform.check import compare
from fpconform.check.sweep import running
from fpconform.harness.calling import Support, ask_support
from fpconform.harness.running import Answers
from fpconform.model.cases import one_wave


def judge(table, got):
    answers = Answers(table.vectors)
    for table_call in table.calls:
        answers.add(table_call, got[table_call.places])
    return _whole(compare.judge(table, answers, "main"))


def run_table(backend, table, route="main"):
    caller = Bound(backend, table.case)
    support = Support(None) if table.shapes else _support(caller, table.case)
    return _whole(compare.run_table(caller, table, route, support))


def run_part(backend, task, part):
    caller = Bound(backend, task.case)
    return _whole(running.run_part(caller, task, part, _support(caller, task.case).for_zeros))


def _whole(result):
    """A run survives an error in its search for causes, but a test must not."""
    assert not result.annotation_errors
    return result


def _support(caller, case):
    return ask_support(caller, case.layout.calls, [one_wave(case)])
