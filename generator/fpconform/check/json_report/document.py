"""Writes and reads a whole report."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from fpconform.base.toml_file import SCHEMA, read_limited, require_schema
from fpconform.catalog.definitions import Definitions
from fpconform.check.faults import by_fault
from fpconform.check.gaps import not_tested
from fpconform.check.json_report.entries import read_result, result_entry
from fpconform.check.json_report.migration import UNRECORDED_RUN, migrated
from fpconform.check.results import Report, Result, RunRecord, Shard, Unfinished
from fpconform.harness.digest import digest_text
from fpconform.harness.errors import InputError, located

_SIZE_LIMIT = 512 << 20


@dataclass
class _Resumable:
    done: str
    result: dict[str, Any]


@dataclass
class _Document:
    """The file's members. Those that a later release adds are ignored."""

    backend: str
    note: str | None
    shard: Shard
    plan: str
    complete: bool
    cases: list[dict[str, Any]]
    resume: list[_Resumable] = field(default_factory=list)
    definitions: dict[str, dict[str, Any]] | None = None
    run: RunRecord | None = None
    checksum: str | None = None


def case_entries(report: Report) -> list[dict[str, Any]]:
    """`cases`, as a reader of the file gets it."""
    entries: list[dict[str, Any]] = json.loads(json.dumps(list(map(result_entry, report.results))))
    return entries


def json_text(report: Report) -> str:
    document: dict[str, Any] = {
        "schema": SCHEMA,
        "backend": report.backend,
        "note": report.note,
        "shard": report.shard,
        "plan": report.plan,
        "complete": report.unfinished is None,
        "run": {
            **asdict(report.run),
            "profiles": report.profiles,
            "not_tested": not_tested(report),
        },
        "checksum": checksum(report),
        "faults": [
            {"fault": fault, "cases": [result.key._asdict() for result in results]}
            for fault, results, _ in by_fault(report.results)
        ],
        "definitions": report.definitions and report.definitions.tables(),
        "cases": list(map(result_entry, report.results)),
    }
    if report.unfinished is not None:
        document["resume"] = [
            {"done": hex(state.done), "result": result_entry(state.result)}
            for state in report.unfinished
        ]
    return json.dumps(document, indent=1) + "\n"


def checksum(report: Report) -> str:
    """A digest of the verdicts, which shows lost or edited cases. Anyone can compute it."""
    results = [*report.results, *(state.result for state in report.unfinished or ())]
    verdicts = [
        [*result.key, result.status, result.checked, result.wrong, digest_text(result.digest)]
        for result in results
    ]
    done = [hex(state.done) for state in report.unfinished or ()]
    content = [report.plan, report.shard, report.unfinished is None, sorted(verdicts), done]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]


def read_report(path: Path) -> Report:
    with located(path):
        content = read_limited(path, _SIZE_LIMIT)
        try:
            return _report(json.loads(content))
        except InputError:
            raise
        except json.JSONDecodeError as error:
            raise InputError(f"not JSON, or cut short, at line {error.lineno}") from None
        except KeyError as error:
            raise InputError(f"not a report from `fpconform check`: it lacks {error}") from None
        except (msgspec.ValidationError, ValueError, RecursionError) as error:
            raise InputError(f"not a report from `fpconform check`: {error}") from None


def _report(members: Any) -> Report:
    if not isinstance(members, dict):
        raise ValueError("it is not a JSON object")
    require_schema(members["schema"])
    document = msgspec.convert(members, _Document)
    shard, results = document.shard, [_read_entry(entry, document) for entry in document.cases]
    if not 1 <= shard.number <= shard.of:
        raise ValueError(f"there is no shard {shard.number}/{shard.of}")
    if len({result.key for result in results}) < len(results):
        raise ValueError("it lists a case twice")
    unfinished = [
        Unfinished(int(state.done, 16), _read_entry(state.result, document))
        for state in document.resume
    ]
    tables = document.definitions
    report = Report(
        document.backend,
        results,
        document.note,
        shard,
        document.plan,
        None if document.complete else unfinished,
        definitions=None if tables is None else Definitions.from_tables(tables),
        run=document.run or UNRECORDED_RUN,
    )
    return replace(report, intact=not document.run or document.checksum == checksum(report))


def _read_entry(entry: dict[str, Any], document: _Document) -> Result:
    result = read_result(entry)
    if "counts_calls" in entry:  # Releases 0.1.0 and 0.2.0 did not write it.
        return result
    return migrated(result, is_first_release=not document.run)
