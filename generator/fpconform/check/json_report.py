"""The report that --json writes, and that `merge`, `diff` and --resume read."""

import json
import re
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, TypeVar, get_origin

from fpconform.base.toml_file import located, read_limited, require_schema
from fpconform.check.pictures.picture import Picture
from fpconform.check.results import Failure, Report, Result, Shard, Status, Unfinished
from fpconform.harness.errors import InputError
from fpconform.vectors.files import SCHEMA

Record = TypeVar("Record", Result, Failure, Picture)

_SIZE_LIMIT = 512 << 20
_HEX = re.compile("0x[0-9a-f]{1,16}")
_HEX_FIELDS = ("first", "last", "got", "expected", "digest")


def json_text(report: Report) -> str:
    document: dict[str, Any] = {
        "schema": SCHEMA,
        "backend": report.backend,
        "note": report.note,
        "shard": report.shard,
        "plan": report.plan,
        "complete": report.unfinished is None,
        "cases": [asdict(result) for result in report.results],
    }
    if report.unfinished is not None:
        document["resume"] = [
            {"done": hex(each.done), "result": asdict(each.result)} for each in report.unfinished
        ]
    return json.dumps(document, indent=1) + "\n"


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
        except (TypeError, ValueError, AttributeError, RecursionError) as error:
            raise InputError(f"not a report from `fpconform check`: {error}") from None


def _report(document: Any) -> Report:
    if not isinstance(document, dict):
        raise TypeError("it is not a JSON object")
    require_schema(document["schema"])
    shard = Shard(*map(int, document["shard"]))
    if not 1 <= shard.number <= shard.of:
        raise ValueError(f"there is no shard {shard.number}/{shard.of}")
    unfinished = None
    if not document["complete"]:
        unfinished = [
            Unfinished(int(each["done"], 16), _result(each["result"]))
            for each in document["resume"]
        ]
    results = [_result(entry) for entry in document["cases"]]
    if len({result.key for result in results}) < len(results):
        raise ValueError("it lists a case twice")
    backend, plan = str(document["backend"]), str(document["plan"])
    return Report(backend, results, document["note"], shard, plan, unfinished)


def _result(entry: dict[str, Any]) -> Result:
    failures = tuple(_record(Failure, each) for each in entry["failures"])
    for failure in failures:
        if not failure.decimal.keys() >= {"first", "last", "got", "expected"}:
            raise KeyError("decimal")
    picture = _record(Picture, entry["picture"]) if entry.get("picture") else None
    if picture:
        picture.validate()
    parts = {"status": Status(entry["status"]), "failures": failures, "picture": picture}
    return _record(Result, entry | parts)


def _record(kind: type[Record], entry: dict[str, Any]) -> Record:
    """Keys that a later release adds are ignored."""
    for each in fields(kind):
        value, annotation = entry[each.name], each.type
        wanted: Any = (
            get_origin(annotation) if get_origin(annotation) in (dict, tuple) else annotation
        )
        if not isinstance(value, wanted) or (
            each.name in _HEX_FIELDS and not _HEX.fullmatch(value)
        ):
            raise ValueError(f"{each.name} cannot be {value!r}")
    return kind(**{each.name: entry[each.name] for each in fields(kind)})
