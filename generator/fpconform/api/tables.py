"""`fpconform.tables`: the suites' inputs and answers, for a caller's own loop."""

from collections.abc import Iterator

from fpconform.api.arguments import Names, as_selection
from fpconform.catalog.registry import build_table
from fpconform.harness.answers import Expected, with_layout
from fpconform.harness.arrays import Bits
from fpconform.harness.calling import BackendCase
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.table import ProductTable, Table


def tables(
    *,
    suite: Names = None,
    op: Names = None,
    src: Names = None,
    src2: Names = None,
    dst: Names = None,
    profile: Names = None,
    rounding: Names = None,
) -> Iterator[tuple[BackendCase, dict[str, Bits], Expected]]:
    """Each selected case as a backend gets it, its operands, and the right answers.

    The arguments are those of `fpconform check`; each takes one value or several. A bad or empty
    selection raises `InputError` at once. Each table is built when it is reached. A matrix
    product comes once for each of its calls.
    """
    selection = as_selection(
        suite=suite, op=op, src=src, src2=src2, dst=dst, profile=profile, rounding=rounding
    )
    built = (build_table(*selected) for selected in selection.cases([OCP]))
    return (call for table in built for call in _calls(table))


def _calls(table: Table) -> Iterator[tuple[BackendCase, dict[str, Bits], Expected]]:
    case = table.case
    for call in table.products if isinstance(table, ProductTable) else [table]:
        operands = {name: values.copy() for name, values in call.operands.items()}
        yield case.for_backend, operands, with_layout(call.answer, case.layout.results)
