"""`fpconform.tables`: the suites' inputs and answers, for a caller's own loop."""

from collections.abc import Iterator

from fpconform.api.arguments import Names, as_selection
from fpconform.catalog.registry import build_table
from fpconform.harness.answers import Expected, for_users, reshape, take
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
        layouts = (table.case.layout.calls.results[part.name] for part in call.parts)
        yield table.case.for_backend, operands, for_users(answers, layouts)


def _answer(table: Table, part: Part) -> Expected:
    answer, layout = take(table.answer, part.places), part.layout
    if not layout.axes:
        return answer
    bits, other = (codes.astype(layout.dtype) for codes in (answer.bits, answer.other))
    return reshape(Expected(bits, answer.match, other), (part.rows, layout.elements))
