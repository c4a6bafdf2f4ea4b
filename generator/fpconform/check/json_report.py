"""The report that --json writes, and that `merge`, `diff` and --resume read."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from fpconform.base.toml_file import SCHEMA, read_limited, require_schema
from fpconform.catalog.definitions import Definitions
from fpconform.check.faults import by_fault
from fpconform.check.gaps import not_tested
from fpconform.check.results import Report, Result, RunRecord, Shard, Status, Unfinished
from fpconform.harness.errors import InputError, located

_SIZE_LIMIT = 512 << 20
_HEX = re.compile("0x[0-9a-f]{1,16}")


@dataclass
class _Resumable:
    done: str
    result: Result


@dataclass
class _Document:
    """The file's members. Those that a later release adds are ignored."""

    backend: str
    note: str | None
    shard: Shard
    plan: str
    complete: bool
    cases: list[Result]
    resume: list[_Resumable] = field(default_factory=list)
    definitions: dict[str, dict[str, Any]] | None = None
    run: RunRecord | None = None
    checksum: str | None = None


def case_entries(report: Report) -> list[dict[str, Any]]:
    """`cases`, as a reader of the file gets it."""
    entries: list[dict[str, Any]] = json.loads(json.dumps(list(map(asdict, report.results))))
    return entries


def json_text(report: Report) -> str:
    document: dict[str, Any] = {
        "schema": SCHEMA,
        "backend": report.backend,
        "note": report.note,
        "shard": report.shard,
        "plan": report.plan,
        "complete": report.unfinished is None,
        "run": report.run
        and {**asdict(report.run), "profiles": report.profiles, "not_tested": not_tested(report)},
        "checksum": _checksum(report),
        "faults": [
            {"fault": fault, "cases": [each.key._asdict() for each in results]}
            for fault, results in by_fault(report.results).items()
        ],
        "definitions": report.definitions and report.definitions.tables(),
        "cases": [asdict(result) for result in report.results],
    }
    if report.unfinished is not None:
        document["resume"] = [
            {"done": hex(each.done), "result": asdict(each.result)} for each in report.unfinished
        ]
    return json.dumps(document, indent=1) + "\n"


def _checksum(report: Report) -> str:
    """A digest of the verdicts, which shows lost or edited cases. Anyone can compute it."""
    results = [*report.results, *(each.result for each in report.unfinished or ())]
    verdicts = [[*each.key, each.status, each.checked, each.wrong, each.digest] for each in results]
    done = [hex(each.done) for each in report.unfinished or ()]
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
    shard, results = document.shard, document.cases
    if not document.run:
        results = list(map(_with_signature, results))
    if not 1 <= shard.number <= shard.of:
        raise ValueError(f"there is no shard {shard.number}/{shard.of}")
    if len({result.key for result in results}) < len(results):
        raise ValueError("it lists a case twice")
    unfinished = [Unfinished(int(each.done, 16), each.result) for each in document.resume]
    for result in [*results, *(each.result for each in unfinished)]:
        _validate(result)
    tables = document.definitions
    report = Report(
        document.backend,
        results,
        document.note,
        shard,
        document.plan,
        None if document.complete else unfinished,
        definitions=None if tables is None else Definitions.from_tables(tables),
        run=document.run,
    )
    return replace(report, intact=not document.run or document.checksum == _checksum(report))


def _with_signature(result: Result) -> Result:
    """Fill in `error` in a result of the first release, which has only a status and a reason."""
    broke = result.status is Status.ERROR or (result.status is Status.KNOWN and not result.wrong)
    return replace(result, error=result.reason or "an error") if broke else result


def _validate(result: Result) -> None:
    if result.status is Status.PASS and (result.wrong or result.failures):
        raise ValueError(f"{result.id} has passed with wrong answers")
    numbers = [("digest", result.digest)]
    for failure in result.failures:
        for name in ("first", "last", "got", "expected"):
            numbers.append((name, getattr(failure, name)))
            if name not in failure.decimal:
                raise KeyError("decimal")
    for name, text in numbers:
        if not _HEX.fullmatch(text):
            raise ValueError(f"{name} cannot be {text!r}")
    if result.picture:
        result.picture.validate()
