"""Pins the released cases, whose inputs users' baselines and results files depend on.

release/cases.csv has a digest of each case's operands, and is never rewritten.
release/profiles.csv has digests of the same cases' operands and answers under every profile and
rounding. Running this file rewrites it, which only a corrected answer justifies.
"""

import csv
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from fpconform.catalog.registry import table_inputs
from fpconform.catalog.selection import Selected, Selection
from fpconform.harness.arrays import Bits, little_endian
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import MLIR, OCP
from fpconform.vectors.table import Table

FOLDER = Path(__file__).parent / "release"
_DIGITS = 16


class Variant(NamedTuple):
    """A suite with one `--profile` or one `--rounding`."""

    suite: str
    option: str
    value: str


def read(name: str) -> list[list[str]]:
    """The rows of one of the two files, without the header."""
    with (FOLDER / name).open(newline="") as file:
        return list(csv.reader(file))[1:]


def suite_cases(suite: str) -> list[Selected]:
    """The suite's cases, under the default profile of each form."""
    selection = Selection(suite=(suite,))
    return list(dict.fromkeys(selection.cases([OCP]) + selection.cases([MLIR])))


def _first_edition(selected: Selected) -> Table:
    return Table.of(*selected, table_inputs(*selected)[:1])


def case_row(suite: str, selected: Selected) -> list[str]:
    table = _first_edition(selected)
    return [suite, table.case.id, table.coverage.value, _digest(table.operands.values())]


def variant_rows(variant: Variant) -> Iterator[list[str]]:
    """A row for each operation. Cases that a later release has added to the suite are left out."""
    ids = {row[1] for row in read("cases.csv") if row[0] == variant.suite}
    released = {_signature(case) for case, _ in suite_cases(variant.suite) if case.id in ids}
    operations = tuple(sorted({signature[0] for signature in released}))
    options: dict[str, tuple[str, ...]] = {variant.option: (variant.value,)}
    if variant.option == "rounding":
        options["op"] = operations  # Otherwise --rounding leaves the widenings out.
    by_operation: dict[str, list[Selected]] = {}
    for selected in Selection(suite=(variant.suite,), **options).cases([OCP]):
        if _signature(selected.case) in released:
            by_operation.setdefault(selected.case.operation.name, []).append(selected)
    for operation, cases in sorted(by_operation.items()):
        cases.sort(key=lambda selected: selected.case.id)
        tables = list(map(_first_edition, cases))
        operands = (values for table in tables for values in table.operands.values())
        answers = (
            values
            for table in tables
            for values in (table.answer.bits, table.answer.match, table.answer.other)
        )
        yield [*variant, operation, str(len(tables)), _digest(operands), _digest(answers)]


def variants() -> list[Variant]:
    return list(dict.fromkeys(Variant(*row[:3]) for row in read("profiles.csv")))


def _signature(case: Case) -> tuple[str, str, str, str, int]:
    names = case.names
    return names.op, names.src, names.dst, names.scale_format, names.index


def _digest(arrays: Iterable[Bits]) -> str:
    digest = hashlib.sha256()
    for values in arrays:
        digest.update(f"{values.dtype} {values.shape}\n".encode())
        digest.update(little_endian(values).tobytes())
    return digest.hexdigest()[:_DIGITS]


def write_profiles(pinned: Iterable[Variant]) -> None:
    rows = [",".join(row) for variant in pinned for row in variant_rows(variant)]
    header = "suite,option,value,op,cases,operands,answers"
    (FOLDER / "profiles.csv").write_text("\n".join([header, *rows, ""]), newline="\n")


if __name__ == "__main__":
    write_profiles(variants())
