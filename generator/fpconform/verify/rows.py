"""Pairs the rows of a results file with those of a table, one to one."""

import numpy as np

from fpconform.harness.arrays import Bits, Operands, Rows, hex_code, occurrence
from fpconform.harness.errors import InputError
from fpconform.vectors.table import Table
from fpconform.verify.records import Records

_MOST_WORDS_SHOWN = 8


def table_order(table: Table, records: Records) -> Rows:
    """For each row of the table, its row in the file. Equal rows pair up in their order."""
    both = [
        np.concatenate([values, records.columns[name]]) for name, values in table.operands.items()
    ]
    distinct, kinds = np.unique(_row_keys(both), return_inverse=True)
    ours, theirs = kinds[: table.rows], kinds[table.rows :]
    wanted = np.bincount(ours, minlength=len(distinct))
    given = np.bincount(theirs, minlength=len(distinct))
    inputs = f"the {table.rows:,} {table.coverage.value} inputs of {table.case.id}"

    surplus = occurrence(theirs) >= wanted[theirs]
    if surplus.any():
        row = int(surplus.argmax())
        subject = f"{records.place(row)}: {_describe(table, records.columns, row)}"
        if wanted[theirs[row]]:
            earlier = records.place(int((theirs == theirs[row]).argmax()))
            raise InputError(f"{subject} is a duplicate of {earlier}")
        count = np.count_nonzero(wanted[theirs] == 0)
        raise InputError(f"{subject} is not among {inputs} ({count:,} such in all)")
    missing = occurrence(ours) >= given[ours]
    if missing.any():
        first = _describe(table, table.operands, int(missing.argmax()))
        raise InputError(f"missing {np.count_nonzero(missing):,} of {inputs}, first {first}")

    order = np.empty(table.rows, np.intp)
    order[np.argsort(ours, kind="stable")] = np.argsort(theirs, kind="stable")
    return order


def _row_keys(columns: list[Bits]) -> Bits:
    """One sortable key for each row, made of its bytes in all the columns."""
    blocks = [np.ascontiguousarray(bits).reshape(len(bits), -1).view(np.uint8) for bits in columns]
    grid = np.hstack(blocks)
    return grid.view(f"V{grid.shape[1]}").ravel()


def _describe(table: Table, operands: Operands, row: int) -> str:
    parts = []
    for name, column in table.case.layout.operands.items():
        values = np.ravel(operands[name][row]).tolist()
        words = [hex_code(value, column.bits) for value in values[:_MOST_WORDS_SHOWN]]
        if len(values) > len(words):
            words.append("...")
        parts.append(f"{name} = {' '.join(words)}")
    return ", ".join(parts)


def results_of_calls(table: Table, records: Records, column: str) -> Bits:
    """The results for a table of matrices. Zeros may follow a column's values, as in a hex file."""
    for name, values in table.operands.items():
        if not np.array_equal(_first_values(records, name, len(values)), values):
            raise InputError(f"{name} is not that of the case's {table.coverage.value} table")
    return _first_values(records, column, table.rows)


def _first_values(records: Records, name: str, count: int) -> Bits:
    given = records.columns[name]
    found = max(len(np.trim_zeros(given, "b")), min(len(given), count))
    if found != count:
        raise InputError(f"{name} has {found:,} values, not the calls' {count:,}")
    return given[:count]
