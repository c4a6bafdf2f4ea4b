"""Finds the case of each results file, and judges the file's rows."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from fpconform.backends.build import sha256_of
from fpconform.base.progress import Progress
from fpconform.baseline.entries import Baseline
from fpconform.catalog.case_ids import case_of, id_within
from fpconform.catalog.definitions import Definitions
from fpconform.catalog.registry import build_table, find_profile
from fpconform.catalog.selection import Selection
from fpconform.catalog.suites import Suite, find_suite, match_operations
from fpconform.check.results import RESULTS_FILES, Report, Result, RunRecord, Status
from fpconform.harness.errors import InputError, first_few, located
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.model.format_file import find_formats
from fpconform.model.profiles.profile import Profile
from fpconform.vectors.coverage import Coverage
from fpconform.verify.columns import ResultsFile, column_warnings, columns_of, judged_columns
from fpconform.verify.coverage import coverage_in
from fpconform.verify.folders import find_files
from fpconform.verify.given import Given
from fpconform.verify.harness_record.judging import Recorded
from fpconform.verify.harness_record.reading import is_record
from fpconform.verify.missing import NO_FILE, without_files
from fpconform.verify.npz import NpzResults
from fpconform.verify.records import LONG_TEXT, SIZE_LIMIT, LayoutError, joined
from fpconform.verify.text import TextResults
from fpconform.verify.whole import Verdict, judge_whole


@dataclass(frozen=True)
class Verification:
    paths: Sequence[Path]
    """Files and folders."""

    selection: Selection
    """The cases that should have a file."""

    case_id: str | None = None
    format_files: Sequence[str] = ()
    radix: int | None = None
    any_inputs: bool = False


class _Source(NamedTuple):
    path: Path
    file: ResultsFile
    case: Case
    coverage: Coverage


def verify_files(
    request: Verification, baseline: Baseline, record: RunRecord, progress: Progress
) -> Report:
    own, suite = _definitions(request)
    paths, passed_over = find_files(request.paths, own.operations, has_case=bool(request.case_id))
    warnings: dict[str, list[Path]] = {"not read as results": passed_over}
    recorded, digests = Recorded(own, suite), {}
    for path in paths:
        with _reading(path):
            if is_record(path):
                recorded.add(path)
                digests[str(path)] = sha256_of(path)
    selection = recorded.narrowing(request.selection)
    sources = _sources([path for path in paths if str(path) not in digests], request, own, suite)
    if twice := sorted(sources.keys() & recorded.cases.keys()):
        raise InputError(f"{sources[twice[0]][0].path}: {twice[0]} is also in a record")
    cases, verdicts = dict(recorded.cases), list(recorded.verdicts.values())
    for of_one_case in sources.values():
        given: dict[str, Given] = {}
        for source in of_one_case:
            with _reading(source.path), _packing_hint(source.case):
                judged, not_judged = judged_columns(source.case, source.file, sources)
                if request.any_inputs:
                    _add_rows(source, judged, given)
                else:
                    verdicts += _judge_whole(source, judged)
                digests[str(source.path)] = sha256_of(source.path)
                for warning in column_warnings(source.file, judged, not_judged):
                    warnings.setdefault(warning, []).append(source.path)
            cases |= {case.id: case for case in judged.values()}
            progress(len(digests), len(paths))
        verdicts += [Verdict(rows.result()) for rows in given.values()]

    verified = list(cases.values())
    _require_each_profile(request.selection, verified)
    failing, record = without_files(selection, verified, baseline, record)
    gaps = (*record.gaps, *_lacking(verdicts))
    results = [verdict.result for verdict in verdicts]
    results += [
        Result.unanswered(case, MAIN_ROUTE, coverage.value, Status.UNSUPPORTED, NO_FILE)
        for case, coverage in failing
    ]
    return Report(
        RESULTS_FILES,
        results,
        _warning_lines(warnings),
        definitions=Definitions.used_by([*verified, *(case for case, _ in failing)]),
        run=replace(record, suite=selection.suite_names, files=digests, gaps=gaps),
    )


def _lacking(verdicts: Sequence[Verdict]) -> Iterator[str]:
    """The results that whole files do not have."""
    left_out = {verdict.result.id: verdict.left_out for verdict in verdicts if verdict.left_out}
    newer = {verdict.result.id: verdict.newer for verdict in verdicts if verdict.newer}
    for counts, reason in (
        (left_out, "whose rows TestFloat's form leaves out; the other vector files have them"),
        (newer, "which a later release has added; generate the vectors again"),
    ):
        if counts:
            yield f"{sum(counts.values()):,} results of {first_few(list(counts), 1)}, {reason}"


def _definitions(request: Verification) -> tuple[Definitions, Suite | None]:
    """What the options' files define, and the suites that they name, as one."""
    selection = request.selection
    operations = [operation for name in selection.op for operation in match_operations(name)]
    suites = list(map(find_suite, selection.suite))
    groups = tuple(group for suite in suites for group in suite.groups)
    whole = Suite(", ".join(suite.name for suite in suites), "", groups) if suites else None
    names = (*request.format_files, *selection.src, *selection.dst)
    formats = [kind for name in names for kind in find_formats(name)]
    profiles = list(map(find_profile, selection.profile))
    for group in groups:
        formats += group.sources + group.targets
        profiles += group.profiles
        operations += group.operations
    return Definitions.of(formats, profiles, operations), whole


def _profiles(selection: Selection) -> list[Profile]:
    return list(dict.fromkeys(map(find_profile, selection.profile)))


def _require_each_profile(selection: Selection, verified: Sequence[Case]) -> None:
    """One --profile replaces that of each file. Several must be just those that the files name."""
    profiles = _profiles(selection)
    if len(profiles) < 2:
        return
    rule = "with several, each file is judged by the profile in its id"
    for case in verified:
        if case.profile not in profiles:
            raise InputError(f"no --profile is that of {case.id}; {rule}")
    for profile in profiles:
        if all(case.profile != profile for case in verified):
            raise InputError(f"--profile {profile.name} would judge no file; {rule}")


def _sources(
    paths: Sequence[Path], request: Verification, own: Definitions, suite: Suite | None
) -> dict[str, list[_Source]]:
    """The files of each case, by its id."""
    selection = request.selection
    profiles = _profiles(selection)
    profile = profiles[0] if len(profiles) == 1 else None
    sources: dict[str, list[_Source]] = {}
    seen: set[Path] = set()
    for path in paths:
        with _reading(path):
            file = _open(path, request)
            case = case_of(request.case_id or _named_case(path, file, own), own, profile)
            if request.any_inputs and case.layout.matrices:
                raise InputError(
                    "an operation on matrices is judged only on the suite's own inputs"
                )
            earlier = sources.setdefault(case.id, [])
            if earlier and not request.any_inputs:
                raise InputError(f"{case.id} is given twice; it is also in {earlier[0].path}")
            if path.resolve() in seen:
                raise InputError("the file is given twice")
            seen.add(path.resolve())
            coverage = coverage_in(suite, case) if suite else Coverage.EXHAUSTIVE
            if not coverage:
                raise InputError(f"the suite {', '.join(selection.suite)} has no case {case.id}")
            earlier.append(_Source(path, file, case, coverage))
    return sources


def _open(path: Path, request: Verification) -> ResultsFile:
    if path.stat().st_size > SIZE_LIMIT and not request.any_inputs:
        raise InputError(f"larger than the limit of {SIZE_LIMIT >> 20} MiB; {LONG_TEXT}")
    if not path.is_file():
        raise InputError("not a file; name csv, hex, tf or npz files, or folders")
    if path.suffix.lower() == ".npz":
        return NpzResults(path, any_inputs=request.any_inputs)
    return TextResults(path, request.radix, any_inputs=request.any_inputs)


def _named_case(path: Path, file: ResultsFile, own: Definitions) -> str:
    """The case id in the file's name or titles. All that have one must agree."""
    texts = {"the file's name": path.name}
    texts |= {f"line {line}": text for line, text in file.titles.items()}
    ids = {place: id_within(text, own.operations) for place, text in texts.items()}
    named = [(place, found) for place, found in ids.items() if found]
    if not named:
        raise InputError("cannot tell its case; name the file after the case's id, or pass --case")
    first_place, first = named[0]
    for place, other in named:
        if other.lower() != first.lower():
            raise InputError(f"{first_place} says {first}, but {place} says {other}; pass --case")
    return first


def _judge_whole(source: _Source, judged: Mapping[str, Case]) -> list[Verdict]:
    columns = columns_of(judged)
    records = joined(list(source.file.batches(columns)), columns)
    return [judge_whole(case, source.coverage, records, name) for name, case in judged.items()]


def _add_rows(source: _Source, judged: Mapping[str, Case], given: dict[str, Given]) -> None:
    for case in judged.values():
        if case.id not in given:
            given[case.id] = Given(build_table(case, source.coverage))
    layout, rows = source.case.layout, 0
    for batch in source.file.batches(columns_of(judged)):
        operands = {name: batch.columns[name] for name in layout.operands}
        for name, case in judged.items():
            given[case.id].add(operands, batch.columns[name])
        rows += len(operands["x"])
    if not rows:
        raise InputError("it has no rows")
    if rows % layout.wave:
        raise InputError(f"its {rows:,} rows are not whole waves of {layout.wave}")


def _warning_lines(warnings: Mapping[str, Sequence[Path]]) -> str | None:
    lines = [f"Warning: {first_few(paths, 1)}: {text}" for text, paths in warnings.items() if paths]
    return "\n".join(lines) or None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    with located(path):
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}") from None


@contextmanager
def _packing_hint(case: Case) -> Iterator[None]:
    try:
        yield
    except LayoutError as error:
        if case.layout.packed_bits:
            hint = "a packed result is 32-bit words, not one value for each element"
            raise InputError(f"{error} ({hint})") from None
        raise
