"""Completes the results for a TestFloat vector file, which lacks some rows of its table."""

from dataclasses import replace

import numpy as np

from fpconform.harness.answers import Match, take
from fpconform.harness.words import pack
from fpconform.vectors.files import testfloat_rows
from fpconform.vectors.table import Table
from fpconform.verify.records import Records
from fpconform.verify.rows import table_order


def completed(table: Table, records: Records, column: str) -> tuple[Table, Records]:
    """If there are as many records as TestFloat's form has rows, add the others, as unspecified.

    Every result so keeps its place in the table, and a baseline its digest.
    """
    rows = len(records.columns["x"])
    if rows >= table.rows or rows != np.count_nonzero(kept := testfloat_rows(table)):
        return table, records
    bits, width = table.answer.bits, table.case.layout.packed_bits
    results = (pack(bits, width) if width else bits).astype(records.columns[column].dtype)
    results = results.reshape(table.case.layout.output.shape(table.rows))
    if rows:
        operands = {name: values[kept] for name, values in table.operands.items()}
        written = replace(table, operands=operands, answer=take(table.answer, kept))
        results[kept] = records.columns[column][table_order(written, records)]
    match = table.answer.match.copy()
    match[~kept] = Match.UNSPECIFIED
    answer = replace(table.answer, match=match)
    return replace(table, answer=answer), Records({**table.operands, column: results})
