"""`fpconform.tables`: the suites' inputs and answers, for a caller's own loop."""

from collections.abc import Iterator

from fpconform.catalog.registry import build_table
from fpconform.catalog.selection import Names, as_selection
from fpconform.harness.answers import Expected, for_users
from fpconform.harness.arrays import Bits
from fpconform.harness.calling import BackendCase
from fpconform.harness.calls import Part
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.table import Table


def tables(**selection: Names) -> Iterator[tuple[BackendCase, dict[str, Bits], Expected]]:
    """Each selected case as a backend gets it, its operands, and the right answers.

    The keywords are the selection options of `fpconform check`; each takes one value or several.
    A bad or empty selection raises `InputError` at once. Each table is built when it is reached.
    A case of matrices comes once for each of its calls.
    """
    built = (build_table(*selected) for selected in as_selection(**selection).cases([OCP]))
    return (call for table in built for call in _calls(table))


def _calls(table: Table) -> Iterator[tuple[BackendCase, dict[str, Bits], Expected]]:
    for call in table.calls:
        operands = {name: values.copy() for name, values in call.operands.items()}
        answers = (_answer(table, part) for part in call.parts)
        yield table.case.for_backend, operands, for_users(answers, table.case.layout.calls.results)


def _answer(table: Table, part: Part) -> Expected:
    answer = part.answer(table.answer)
    if not part.layout.axes:
        return answer
    bits, other = (codes.astype(part.layout.dtype) for codes in (answer.bits, answer.other))
    return Expected(bits, answer.match, other)
