"""Vector files: npz, csv, json, hex and tf. docs/reference/files.md describes them."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from fpconform.base.hex_text import hex_digits, write_lines
from fpconform.base.toml_file import SCHEMA
from fpconform.harness.answers import Expected, Match
from fpconform.harness.arrays import Bits, Mask, little_endian
from fpconform.harness.words import pack
from fpconform.model.layout import Layout
from fpconform.vectors.pairs import pair_of
from fpconform.vectors.table import Table

_MATCH_WORDS = np.array([match.name.lower() for match in Match], "S")


def npz_members(table: Table) -> dict[str, bytes]:
    members = {}
    for name, values in table.columns.items():
        member = io.BytesIO()
        np.save(member, little_endian(values), allow_pickle=False)
        members[f"{name}.npy"] = member.getvalue()
    return members


def zipped(members: Mapping[str, bytes]) -> bytes:
    """Like `numpy.savez_compressed`, with nothing in it that depends on the time or the system."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            info = zipfile.ZipInfo(name)
            info.create_system, info.external_attr = 3, 0o644 << 16
            # Level 4 takes twice the time of 2, and is worth it only for the answers.
            level = 4 if name == "expected.npy" else 2
            archive.writestr(info, content, zipfile.ZIP_DEFLATED, level)
    return buffer.getvalue()


def field_names(name: str, per_row: int) -> list[str]:
    """A column's headings in the forms that have one value in a field."""
    return [name] if per_row == 1 else [f"{name}{number}" for number in range(per_row)]


def _fields(table: Table) -> Iterator[tuple[str, str, Bits]]:
    for name, values in table.columns.items():
        grid = values.reshape(len(values), -1)
        for number, heading in enumerate(field_names(name, grid.shape[1])):
            yield name, heading, grid[:, number]


def _block(rows: int, parts: Sequence[Bits | bytes]) -> Bits:
    """Set blocks of characters and constant strings side by side."""
    blocks = [
        np.broadcast_to(np.frombuffer(part, np.uint8), (rows, len(part)))
        if isinstance(part, bytes)
        else part
        for part in parts
    ]
    return np.hstack(blocks)


def _lines(rows: int, parts: Sequence[Bits | bytes]) -> bytes:
    """The bytes of `_block`, without the NULs that pad its cells."""
    return _block(rows, parts).tobytes().replace(b"\0", b"")


def _longest(table: Table) -> int:
    return max(map(len, table.columns.values()))


def _padded(values: Bits, rows: int) -> Bits:
    """The column, filled up to `rows` with zeros. Only a matrix product's differ in length."""
    missing = np.zeros((rows - len(values), *values.shape[1:]), values.dtype)
    return np.concatenate([values, missing]) if len(missing) else values


def _csv(table: Table) -> bytes:
    rows = _longest(table)
    headings: list[str] = []
    parts: list[Bits | bytes] = []
    for name, heading, values in _fields(table):
        if name == "match":
            cells = _MATCH_WORDS[values].view(np.uint8).reshape(len(values), -1)
        else:
            cells = _block(len(values), [b"0x", hex_digits(values, table.column_bits(name))])
        headings.append(heading)
        parts += [_padded(cells, rows), b","]
    return ",".join(headings).encode() + b"\n" + _lines(rows, [*parts[:-1], b"\n"])


def _hex(table: Table) -> bytes:
    rows, columns = _longest(table), table.columns.items()
    headings = [heading for _, heading, _ in _fields(table)]
    last = max(Match.EITHER, table.answer.match.max())
    legend = ", ".join(f"{match.value} {match.name.lower()}" for match in Match if match <= last)
    header = [table.case.id, f"{rows} vectors of {len(headings)} fields; match is {legend}"]
    if short := [f"{name} {len(values)}" for name, values in columns if len(values) < rows]:
        header.append(f"zeros follow the rows of: {', '.join(short)}")
    header.append(" ".join(headings))
    lines = write_lines(
        (_padded(values, rows), table.column_bits(name)) for name, values in columns
    )
    return "".join(f"// {line}\n" for line in header).encode() + lines


def _json(table: Table) -> bytes:
    parameters = {"schema": SCHEMA, **table.case.names.entry(), "coverage": table.coverage.value}
    members = [f'"{key}": {json.dumps(value)}'.encode() for key, value in parameters.items()]
    for name, heading, values in _fields(table):
        items = _lines(len(values), [b'"0x', hex_digits(values, table.column_bits(name)), b'",'])
        members.append(b'"%s": [%s]' % (heading.encode(), items[:-1]))
    return b"{\n  " + b",\n  ".join(members) + b"\n}\n"


def testfloat_rows(table: Table) -> Mask:
    """The rows of its TestFloat form. A bench compares every field, so none may be left open."""
    wave = table.case.layout.wave
    is_open = np.zeros(table.rows // wave, np.bool_)  # A row's lane counts, so waves stay whole.
    for _, answer in _testfloat_answers(table):
        left_open = np.isin(answer.match, (Match.UNSPECIFIED, Match.WITHIN))
        is_open |= left_open.reshape(len(is_open), -1).any(axis=1)
    return ~is_open.repeat(wave)


def _testfloat_answers(table: Table) -> Iterator[tuple[Layout, Expected]]:
    for case in pair_of(table.case) or [table.case]:
        yield case.layout, table.answer if case == table.case else case.evaluate(table.operands)


def _testfloat(table: Table) -> bytes:
    kept = testfloat_rows(table)
    if not kept.any():
        return b""
    columns = [(values, table.column_bits(name)) for name, values in table.operands.items()]
    for layout, answer in _testfloat_answers(table):
        results = pack(answer.bits, layout.packed_bits) if layout.packed_bits else answer.bits
        columns.append((results, layout.output.bits))
    return write_lines((values[kept], bits) for values, bits in columns).upper()


TEXT_WRITERS: dict[str, Callable[[Table], bytes]] = {
    "csv": _csv,
    "json": _json,
    "hex": _hex,
    "testfloat": _testfloat,
}
EXTENSIONS = {form: form for form in TEXT_WRITERS} | {"testfloat": "tf"}
