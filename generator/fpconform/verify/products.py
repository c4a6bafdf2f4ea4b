"""Judges a matrix product's npz file, which has the results of all its calls, end to end."""

from typing import cast

import numpy as np

from fpconform.catalog.registry import build_table
from fpconform.check.products import judge_products
from fpconform.check.results import Result
from fpconform.harness.errors import InputError
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.harness.products import ProductAnswers
from fpconform.model.cases import Case
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.table import ProductTable
from fpconform.verify.npz import NpzResults
from fpconform.verify.records import RESULT, ResultsFile


def judge_product_file(case: Case, coverage: Coverage, file: ResultsFile) -> Result:
    if not isinstance(file, NpzResults):
        raise InputError("a matrix product's results must be an npz file, or the C suite's record")
    arrays = file.whole_arrays({**case.layout.operands, RESULT: case.layout.output})
    table = cast(ProductTable, build_table(case, coverage))
    for name, values in table.operands.items():
        if not np.array_equal(arrays[name], values):
            raise InputError(
                f"array {name} is not that of the case's {coverage.value} table; copy it "
                "unchanged from the vector file, and pass the --suite that generated that"
            )
    got = arrays[RESULT]
    if len(got) != table.rows:
        raise InputError(f"array {RESULT} has {len(got):,} values, not the calls' {table.rows:,}")
    answers = ProductAnswers(table.products, case.target.encoding)
    for product in table.products:
        answers.add(product, got[product.places])
    return judge_products(table, answers, MAIN_ROUTE)
