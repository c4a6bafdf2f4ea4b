"""`fpconform.tables`: the suites' inputs and answers, for a caller's own loop."""

from collections.abc import Iterator

from fpconform.api.arguments import Names, as_selection
from fpconform.catalog.registry import build_table
from fpconform.harness.answers import Expected, with_layout
from fpconform.harness.arrays import Bits
from fpconform.harness.calling import BackendCase
from fpconform.model.profiles.profile import OCP
from fpconform.vectors.table import Table


def tables(
    *,
    suite: Names = None,
    op: Names = None,
    src: Names = None,
    dst: Names = None,
    profile: Names = None,
    rounding: Names = None,
) -> Iterator[tuple[BackendCase, dict[str, Bits], Expected]]:
    """Each selected case as a backend gets it, its operands, and the right answers.

    The arguments are those of `fpconform check`; each takes one value or several. A bad or empty
    selection raises `InputError` at once. Each table is built when it is reached.
    """
    selection = as_selection(
        suite=suite, op=op, src=src, dst=dst, profile=profile, rounding=rounding
    )
    built = (build_table(*selected) for selected in selection.cases([OCP]))
    return map(_for_caller, built)


def _for_caller(table: Table) -> tuple[BackendCase, dict[str, Bits], Expected]:
    operands = {name: values.copy() for name, values in table.operands.items()}
    return table.case.for_backend, operands, with_layout(table.answer, table.case.layout.results)
