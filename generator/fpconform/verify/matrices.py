"""Pairs the columns of a results file with a table of matrices, which has its calls end to end."""

import numpy as np

from fpconform.harness.arrays import Bits
from fpconform.harness.errors import InputError
from fpconform.vectors.table import Table
from fpconform.verify.records import Records


def results_of_calls(table: Table, records: Records, column: str) -> Bits:
    """Zeros may follow a column's values, as they do in a hex vector file."""
    for name, values in table.operands.items():
        given = records.columns[name]
        if not np.array_equal(given[: len(values)], values) or given[len(values) :].any():
            raise InputError(
                f"{name} is not that of the case's {table.coverage.value} table; copy it "
                "unchanged from the vector file"
            )
    got = records.columns[column]
    if len(got) < table.rows or got[table.rows :].any():
        raise InputError(f"{column} has {len(got):,} values, not the calls' {table.rows:,}")
    return got[: table.rows]
