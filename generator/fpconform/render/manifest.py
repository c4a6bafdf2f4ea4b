"""manifest.json: the cases in an output folder, and the files that `generate` wrote there."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from fpconform.base.toml_file import SCHEMA, read_limited, require_schema
from fpconform.harness.errors import InputError, located

MANIFEST = "manifest.json"

_GENERATOR = "fpconform"
_SIZE_LIMIT = 64 << 20
_GZIP_WINDOW = 16 + zlib.MAX_WBITS
_END_RECORD_BYTES = 22  # What a zip file ends with.


def file_digest(path: str, content: bytes) -> str:
    """SHA-256 of a file, inflated if it is packed: zlib's versions compress differently."""
    try:
        if path.endswith(".npz"):
            return _archive_digest(content)
        if path.endswith(".gz"):
            return _inflated_digest(content)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, RuntimeError):
        return ""
    return hashlib.sha256(content).hexdigest()


def members_digest(members: Iterable[tuple[str, bytes]]) -> str:
    digest = hashlib.sha256()
    for name, content in members:
        digest.update(name.encode() + b"\n")
        digest.update(content)
    return digest.hexdigest()


def _archive_digest(content: bytes) -> str:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if not content[-_END_RECORD_BYTES:].startswith(b"PK\5\6"):
            return ""  # Something was appended to it.
        return members_digest((name, archive.read(name)) for name in archive.namelist())


def _inflated_digest(content: bytes) -> str:
    stream = zlib.decompressobj(wbits=_GZIP_WINDOW)
    digest = hashlib.sha256(stream.decompress(content)).hexdigest()
    return digest if stream.eof and not stream.unused_data else ""


def manifest_bytes(
    command: str, cases: Mapping[str, Sequence[Mapping[str, Any]]], files: Mapping[str, str]
) -> bytes:
    header = {"schema": SCHEMA, "generator": _GENERATOR, "command": command}
    document = {**header, **cases, "files": dict(sorted(files.items()))}
    return json.dumps(document, indent=1).encode() + b"\n"


def listed_files(path: Path) -> dict[str, str]:
    """The digests of the files in a manifest, by path. Empty if there is no manifest."""
    if not path.exists():
        return {}
    with located(path):
        content = read_limited(path, _SIZE_LIMIT)
    try:
        document = json.loads(content)
        ours = document["generator"] == _GENERATOR
        schema, files = document["schema"], dict(document["files"])
    except (ValueError, KeyError, TypeError, RecursionError):
        ours = False
    if not ours or not all(map(_stays_inside, files)):
        raise InputError(
            f"{path} is not a manifest that fpconform wrote; move it away or choose another folder"
        )
    with located(path):
        require_schema(schema)
    return files


def _stays_inside(name: object) -> bool:
    if not isinstance(name, str) or "\\" in name or "\0" in name:
        return False
    path = PurePosixPath(name)
    return bool(path.parts) and not path.is_absolute() and ".." not in path.parts
