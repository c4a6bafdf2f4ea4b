"""Finds the case of each results file, and judges the file's rows."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from fpconform.base.progress import Progress
from fpconform.baseline.entries import Baseline
from fpconform.catalog.case_ids import case_of, id_within
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import build_table, find_profile
from fpconform.catalog.selection import Selection
from fpconform.catalog.suites import DEFAULT_SUITE, built_in_suites, find_suite
from fpconform.check.compare import judge
from fpconform.check.results import TOO_FEW_SEEDS, Report, Result, RunRecord, Status
from fpconform.harness.errors import BackendError, InputError, located
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.harness.running import Answers
from fpconform.model.cases import Case
from fpconform.model.format_file import find_format
from fpconform.vectors.coverage import Coverage
from fpconform.vectors.seeds import ignores_seeds
from fpconform.verify.coverage import coverage_in
from fpconform.verify.missing import NO_FILE, without_files
from fpconform.verify.npz import NpzResults
from fpconform.verify.records import (
    RESULT,
    SIZE_LIMIT,
    LayoutError,
    Records,
    ResultsFile,
    result_columns,
)
from fpconform.verify.rows import table_order
from fpconform.verify.text import TextResults


@dataclass(frozen=True)
class Verification:
    paths: Sequence[Path]
    selection: Selection
    """The cases that should have a file. It has at most one suite and one profile."""

    case_id: str | None = None
    format_files: Sequence[str] = ()
    radix: int | None = None


def verify_files(
    request: Verification, baseline: Baseline, record: RunRecord, progress: Progress
) -> Report:
    selection = request.selection
    profile = next(map(find_profile, selection.profile), None)
    suite = next(map(find_suite, selection.suite), None)
    profiles = [each for group in (suite.groups if suite else ()) for each in group.profiles]
    own = Definitions.of(map(find_format, request.format_files), profiles)
    sources: dict[str, Path] = {}
    cases, results, digests = [], [], {}
    for path in request.paths:
        with located(path), _readable():
            file = _open(path, request.radix)
            case = case_of(request.case_id or _named_case(path, file), own, profile)
            if case.id in sources:
                raise InputError(f"{case.id} is given twice; it is also in {sources[case.id]}")
            sources[case.id] = path
            coverage = coverage_in(suite, case) if suite else Coverage.EXHAUSTIVE
            if not coverage:
                raise InputError(f"the suite {selection.suite[0]} has no case {case.id}")
            results.append(_verify(case, coverage, _read(file, case)))
            digests[str(path)] = hashlib.sha256(path.read_bytes()).hexdigest()
        cases.append(case)
        progress(len(results), len(request.paths))

    failing, gaps = without_files(selection, cases, baseline, require_all=record.require_all)
    results += [
        Result.unanswered(case, MAIN_ROUTE, coverage.value, Status.UNSUPPORTED, NO_FILE)
        for case, coverage in failing
    ]
    return Report(
        "results files",
        results,
        definitions=Definitions.used_by([*cases, *(each.case for each in failing)]),
        run=replace(record, suite=selection.suite_names, files=digests, gaps=tuple(gaps)),
    )


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}") from None


def _open(path: Path, radix: int | None) -> ResultsFile:
    if path.stat().st_size > SIZE_LIMIT:
        raise InputError(f"larger than the limit of {SIZE_LIMIT >> 20} MiB")
    if not path.is_file():
        raise InputError("not a file; name csv, hex or npz files")
    return NpzResults(path) if path.suffix.lower() == ".npz" else TextResults(path, radix)


def _read(file: ResultsFile, case: Case) -> Records:
    try:
        return file.read(result_columns(case.layout))
    except LayoutError as error:
        if case.layout.packed_bits:
            hint = "a packed result is 32-bit words, not one value for each element"
            raise InputError(f"{error} ({hint})") from None
        raise


def _named_case(path: Path, file: ResultsFile) -> str:
    """The case id in the file's name or titles. All that have one must agree."""
    texts = {"the file's name": path.name} | {f"line {line}": text for line, text in file.titles}
    named = [(place, found) for place, text in texts.items() if (found := id_within(text))]
    if not named:
        raise InputError("cannot tell its case; name the file after the case's id, or pass --case")
    first_place, first = named[0]
    for place, other in named:
        if other.lower() != first.lower():
            raise InputError(f"{first_place} says {first}, but {place} says {other}; pass --case")
    return first


def _verify(case: Case, coverage: Coverage, records: Records) -> Result:
    table = build_table(case, coverage)
    try:
        order = table_order(table, records)
    except InputError as error:
        raise InputError(f"{error}{_suite_hint(case, records)}") from None
    answers = Answers(table, case.layout.result_format.nans)
    try:
        got = case.layout.results.read(records.columns[RESULT][order], table.rows)
    except BackendError as error:
        answers.error = error
        return judge(table, answers, MAIN_ROUTE)
    answers.add_table(got)
    if table.replay.seeded is None:
        return judge(table, answers, MAIN_ROUTE)
    ignored = ignores_seeds(case, table.operands, table.answer, got)
    if ignored:
        answers.blame_seeds(table.replay.seeded)
    result = judge(table, answers, MAIN_ROUTE)
    return replace(result, reason=TOO_FEW_SEEDS) if ignored is None else result


def _suite_hint(case: Case, records: Records) -> str:
    """The end of a message that names the built-in suite with just these rows, if one has."""
    for name in (DEFAULT_SUITE, *built_in_suites()):
        if coverage := coverage_in(find_suite(name), case):
            try:
                table_order(build_table(case, coverage), records)
            except InputError:
                continue
            return f"; its rows are exactly those of the {name} suite: pass --suite {name}"
    return ""
