"""A result as an entry of the file's `cases`, where its numbers are hex. See files.md."""

import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import msgspec

from fpconform.check.failure import CAUSE_SEPARATOR, Code, Failure
from fpconform.check.results import Result, Status
from fpconform.harness.answers import Match
from fpconform.harness.digest import digest_text

_HEX = re.compile("0x[0-9a-f]{1,16}")
_MOST_INPUT_BITS = 1 << 20
_CODES = ("first", "last", "got", "expected", "other")
_DIGESTS = ("digest", "unjudged_digest")
_MATCHES = {match.name.lower(): match for match in Match}


@dataclass
class _Texts:
    """The members of a failure that the file has in another form."""

    first: str
    last: str
    got: str
    expected: str
    match: str
    decimal: dict[str, str]
    other: str | None = None
    operands: dict[str, str] = field(default_factory=dict)
    cause: str | None = None


def result_entry(result: Result) -> dict[str, Any]:
    entry = asdict(replace(result, failures=()))
    digests = {name: digest_text(entry[name]) for name in _DIGESTS if entry[name] is not None}
    failures = list(map(_failure_entry, result.failures))
    return entry | digests | {"failures": failures, "truncated": result.truncated}


def _failure_entry(failure: Failure) -> dict[str, Any]:
    codes = {name: code for name in _CODES if (code := getattr(failure, name))}
    values = {name: code.value for name, code in codes.items()}
    values |= {name: text for name in failure.operands if (text := failure.operand_value(name))}
    entry = vars(failure) | {name: str(code) for name, code in codes.items()}
    del entry["causes"]
    if failure.pattern:
        entry["pattern"] = asdict(failure.pattern) | {"text": failure.pattern.text}
    texts = {"operands": failure.operand_texts, "cause": failure.cause, "decimal": values}
    return entry | {"match": failure.match.name.lower()} | texts


def read_result(entry: dict[str, Any]) -> Result:
    """Raises `ValueError`, `KeyError` or msgspec's error for a malformed entry."""
    texts = {name: entry[name] for name in _DIGESTS if entry.get(name) is not None}
    digests = {name: _code(name, text).bits for name, text in texts.items()}
    failures = msgspec.convert(entry.get("failures", []), list[dict[str, Any]])
    result = msgspec.convert(entry | digests | {"failures": []}, Result)
    if result.status is Status.PASS and (result.wrong or failures):
        raise ValueError(f"{result.id} has passed with wrong answers")
    if len(result.wrong_rows) not in (0, 2):
        raise ValueError("wrong_rows must be a first and a last row")
    if not 0 <= result.input_bits <= _MOST_INPUT_BITS:
        raise ValueError(f"input_bits cannot be {result.input_bits}")
    if result.picture:
        result.picture.validate()
    return replace(result, failures=tuple(map(_read_failure, failures)))


def _read_failure(entry: dict[str, Any]) -> Failure:
    texts = msgspec.convert(entry, _Texts)
    if texts.match not in _MATCHES:
        raise ValueError(f"match cannot be {texts.match!r:.60}")
    if texts.match == "within" and texts.other is None:
        raise KeyError("other")
    given = {name: text for name in _CODES if (text := getattr(texts, name)) is not None}
    if not given.keys() <= texts.decimal.keys():
        raise KeyError("decimal")
    codes = {name: _code(name, text, texts.decimal[name]) for name, text in given.items()}
    operands = {
        name: tuple(_code(name, word, texts.decimal.get(name, "")) for word in text.split(" "))
        for name, text in texts.operands.items()
    }
    causes = texts.cause.split(CAUSE_SEPARATOR) if texts.cause else []
    members = {"match": _MATCHES[texts.match], "operands": operands, "causes": causes}
    return msgspec.convert(entry | codes | members, Failure)


def _code(name: str, text: object, value: str = "") -> Code:
    if not (isinstance(text, str) and _HEX.fullmatch(text)):
        raise ValueError(f"{name} cannot be {text!r:.60}")
    return Code(int(text, 16), 4 * len(text.removeprefix("0x")), value)
