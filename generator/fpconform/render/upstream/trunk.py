"""What LLVM's trunk lacks or gets wrong in the upstream tests, from the baseline `upstream`.

An entry's case is a piece's path. Its route is the piece's name or, for one wrong value of a
function, that name and the value's label.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from fpconform.baseline.entries import Baseline, Key
from fpconform.baseline.reading import read_baselines
from fpconform.mlir.lit_files import Piece
from fpconform.render.forms import built_in_baseline
from fpconform.render.upstream.conversions import Executed
from fpconform.render.upstream.values import Value

NOT_IMPLEMENTED = "not implemented: "
"""A reason that starts so is no fault, and its pieces are not written."""


def baseline_path() -> Path:
    return built_in_baseline("upstream")


def key_of(piece: Piece, value: Value | None = None) -> Key:
    return Key(piece.path, f"{piece.name} {value.label}" if value else piece.name, "upstream")


def unimplemented(piece: Piece) -> str | None:
    """What trunk lacks for the piece, if anything."""
    reason = _reason(piece)
    return reason if reason.startswith(NOT_IMPLEMENTED) else None


def by_fault(piece: Piece) -> Iterator[tuple[str, Piece]]:
    """The piece's parts, each with the reason that it fails. That of the right part is empty."""
    subject = piece.subject
    if _reason(piece) or not isinstance(subject, Executed):
        yield _reason(piece), piece
        return
    parts: dict[str, list[Value]] = {}
    for value in subject.values:
        parts.setdefault(_reason(piece, value), []).append(value)
    for reason, values in parts.items():
        # A vector of one lane is compiled as a scalar, so a wrong value alone gets a right one.
        company = parts.get("", [])[-1:] if reason and len(values) == 1 else []
        yield reason, piece._replace(subject=subject.only(values + company))


def expected_to_fail(piece: Piece, reason: str) -> Piece:
    """The piece in a file for that fault alone, whose name is the same in every selection."""
    reasons = _faults_of(piece.path)
    number = f"-{reasons.index(reason) + 1}" if len(reasons) > 1 else ""
    return piece._replace(path=f"{piece.path}-xfail{number}", xfail=reason)


@cache
def _baseline() -> Baseline:
    return read_baselines([baseline_path()])


def _reason(piece: Piece, value: Value | None = None) -> str:
    known = _baseline().known.get(key_of(piece, value))
    return known.reason if known else ""


@cache
def _faults_of(path: str) -> list[str]:
    reasons = {known.reason for key, known in _baseline().known.items() if key.case == path}
    return sorted(reason for reason in reasons if not reason.startswith(NOT_IMPLEMENTED))
