"""Judges a table in this process, with no command around it."""

from fpconform.backends.calling import ask_support
from fpconform.check import compare, sweep
from fpconform.check.products import run_products
from fpconform.harness.running import Answers


def judge(table, got):
    answers = Answers(table, table.case.layout.results)
    answers.add_table(got)
    return compare.judge(table, answers, "main")


def run_table(backend, table):
    if table.case.layout.is_product:
        return run_products(backend, table, "main", {})
    return compare.run_table(backend, table, "main", ask_support(backend, table.case))


def run_part(backend, task, part):
    return sweep.run_part(backend, task, part, ask_support(backend, task.case))
