"""Joins the reports of one build: the shards of a run, or runs such as tables and a sweep."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fpconform.baseline.entries import Key
from fpconform.catalog.contract import Contract
from fpconform.catalog.definitions import Definitions
from fpconform.check.results import SUPPORT, WORST_FIRST, Report, Result, RunRecord, Status
from fpconform.check.sweep.causes import with_causes
from fpconform.check.sweep.combine import combine, finished
from fpconform.harness.errors import InputError
from fpconform.model.profiles.profile import Profile
from fpconform.vectors.sweeps import swept_scales


def merge_reports(files: Sequence[tuple[Path, Report]], merging: RunRecord) -> Report:
    """Every shard of each run must be there, once."""
    runs: dict[tuple[str, int, int], list[tuple[Path, Report]]] = {}
    for number, (name, report) in enumerate(files):
        if any(name.samefile(earlier) for earlier, _ in files[:number]):
            raise InputError(f"{name} is given twice, so the reports overlap")
        # Compare every pair, since two reports may share loaded files that the first one lacks.
        for earlier in files[: number + 1]:
            _require_joinable(name, report, *earlier)
        # A report that is no shard is a whole run, even if another has the same cases.
        run = (report.plan, report.shard.of, number if report.shard.of == 1 else 0)
        runs.setdefault(run, []).append((name, report))
    for shards in runs.values():
        _require_every_shard(shards, others=len(runs) > 1)

    results: dict[Key, Result] = {}
    for shards in runs.values():
        for result in _joined([report for _, report in shards]):
            results[result.key] = _worse(results.get(result.key, result), result)
    reports = [report for _, report in files]
    return Report(
        reports[0].backend,
        [results[key] for key in sorted(results)],
        "\n".join(dict.fromkeys(report.note for report in reports if report.note)) or None,
        plan="+".join(sorted({plan for plan, *_ in runs if plan})),
        definitions=_definitions(reports),
        run=_record([report.run for report in reports if report.run.version], merging),
    )


def _worse(first: Result, second: Result) -> Result:
    """Join two runs' results for one case into the worse one.

    It keeps the faults of both, so that a baseline cannot accept one and so hide the other.
    """
    differs = first.digest != second.digest or first.has_other_unjudged(second)
    if first.wrong and second.wrong and differs:
        raise InputError(
            f"two runs have different wrong answers for {first.key.case}; leave one out"
        )
    worse, other = sorted([first, second], key=lambda result: WORST_FIRST.index(result.status))
    has_more = (other.wrong and not worse.wrong) or (other.broke and other.error != worse.error)
    if other.status is Status.KNOWN or not has_more:  # Its own run's baseline has accepted it.
        return worse
    broken = [result for result in (worse, other) if result.broke]
    errors = {result.error for result in broken}
    return replace(
        worse if worse.wrong else other,
        status=Status.ERROR if broken else worse.status,
        reason="; ".join(dict.fromkeys(result.reason or "" for result in broken)) or worse.reason,
        error=errors.pop() if len(errors) == 1 else None,  # No entry has two errors.
    )


def _require_joinable(name: Path, report: Report, first_name: Path, first: Report) -> None:
    if report.unfinished is not None:
        raise InputError(f"{name} is from an interrupted run; finish it with --resume")
    if not report.intact:
        raise InputError(f"{name} was changed after it was written: its checksum does not match")
    version, first_version = report.run.version, first.run.version
    if report.plan == first.plan and bool(version) != bool(first_version):
        raise InputError(f"{name} and {first_name} are of one run, but one has lost its `run`")
    if report.backend != first.backend:
        raise InputError(f"{name} is of {report.backend}, but {first_name} of {first.backend}")
    if version and first_version and version != first_version:
        raise InputError(f"{name} and {first_name} are from different versions of fpconform")
    if difference := report.other_build(first):
        raise InputError(f"{name} and {first_name} are of different builds: {difference}")


def _require_every_shard(shards: Sequence[tuple[Path, Report]], *, others: bool) -> None:
    name, first = shards[0]
    seen = Counter(report.shard.number for _, report in shards)
    for number in range(1, first.shard.of + 1):
        shard = f"shard {number}/{first.shard.of}"
        if seen[number] > 1:
            raise InputError(f"{shard} is given twice, so the reports overlap")
        if not seen[number] and others:
            raise InputError(
                f"{shard} of the run of {name} is missing; the reports are from runs with "
                "different cases, baselines or numbers of shards, so they may leave gaps"
            )
        if not seen[number]:
            raise InputError(f"{shard} is missing")
    # Cases are dealt out in turn, so only a sweep's parts can make the shards' counts uneven.
    counts = [sum(result.coverage != SUPPORT for result in report.results) for _, report in shards]
    swept = any(swept_scales(result.coverage) for _, report in shards for result in report.results)
    if not swept and max(counts) - min(counts) > 1:
        raise InputError(f"{shards[counts.index(min(counts))][0]} has lost some of its cases")


def _joined(shards: Sequence[Report]) -> Iterator[Result]:
    results: dict[Key, Result] = {}
    for report in sorted(shards, key=lambda report: report.shard):
        for result in report.results:
            earlier = results.get(result.key)
            results[result.key] = combine(earlier, result) if earlier else result
    for result in results.values():
        case = shards[0].case_of(result) if result.failures else None
        yield with_causes(finished(result), case) if case else finished(result)


def _definitions(reports: Sequence[Report]) -> Definitions | None:
    known = [report.definitions for report in reports if report.definitions]
    formats = [kind for own in known for kind in own.formats.values()]
    profiles = [profile for own in known for profile in own.profiles.values()]
    operations = [operation for own in known for operation in own.operations.values()]
    joined = Definitions.of(formats, profiles, operations)
    clashes = [kind.name for kind in formats if kind != joined.formats[kind.name]]
    for profile in profiles:
        if not _agree(profile, joined.profiles[profile.name]):
            clashes.append(profile.name)
    for operation in operations:
        if operation != joined.operations[operation.name]:
            clashes.append(operation.name)
    if clashes:
        raise InputError(f"the reports define {clashes[0]} in different ways")
    return joined if known else None


def _agree(first: Profile, second: Profile) -> bool:
    """A report has a profile's tables only for the formats that its own cases have."""
    tables = [
        (first.overrides, second.overrides),
        (first.source_overrides, second.source_overrides),
    ]
    return first.policy == second.policy and all(
        ours[name] == theirs[name]
        for ours, theirs in tables
        for name in ours.keys() & theirs.keys()
    )


def _files(runs: Sequence[RunRecord]) -> dict[str, str]:
    """Every run's files. Two runs of `verify` may have read different files of one name."""
    files: dict[str, str] = {}
    for number, run in enumerate(runs, 1):
        for name, digest in run.files.items():
            is_taken = files.get(name, digest) != digest
            files[f"{name} (report {number})" if is_taken else name] = digest
    return files


def _record(runs: Sequence[RunRecord], merging: RunRecord) -> RunRecord:
    def joined(lines: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, lines)))

    every = [*runs, merging]
    # A run's own --require-all still holds if that run left something out.
    has_unmet_run = any(run.require_all and (run.gaps or run.without_files) for run in runs)
    return replace(
        every[0],
        command="\n".join(joined(run.command for run in every)),
        started=min(run.started for run in every),
        without_files=joined(case for run in runs for case in run.without_files),
        selected=max(run.selected for run in every),
        sweep=any(run.sweep for run in runs),
        declared_profiles=joined(name for run in runs for name in run.declared_profiles),
        suite=", ".join(joined(run.suite for run in every)),
        files=_files(runs),
        title=merging.title or next((run.title for run in runs if run.title), ""),
        contract=Contract.joined([run.contract for run in runs]),
        notes=joined(note for run in every for note in run.notes),
        gaps=joined(gap for run in every for gap in run.gaps),
        require_all=merging.require_all or has_unmet_run,
    )
