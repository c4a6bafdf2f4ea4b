"""The output folder: it changes only the files that `generate` wrote, and never half-way."""

import fcntl
import os
import posixpath
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from fpconform.harness.errors import InputError
from fpconform.render.manifest import MANIFEST, file_digest, listed_files, manifest_bytes

_LARGEST_FILE = 256 << 20  # Far more than any file that `generate` writes.
_STAGING = ".fpconform-staging"
# While files are being replaced there is no manifest. This one then lists the old and new files,
# each with every digest that it may have, between spaces.
_JOURNAL = ".fpconform-unfinished.json"


@contextmanager
def staging_area(folder: Path) -> Iterator[Path]:
    """An empty folder inside `folder`, which stays locked against other runs until it is gone."""
    with ExitStack() as cleanup:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = os.open(folder, os.O_RDONLY)
            cleanup.callback(os.close, lock)
            _lock(lock, folder)
            listed_files(folder / MANIFEST)  # Refuse someone else's folder before doing the work.
            staging = folder / _STAGING
            shutil.rmtree(staging, ignore_errors=True)
            staging.mkdir()
            cleanup.callback(shutil.rmtree, staging, ignore_errors=True)
            yield staging
        except FileExistsError as error:
            raise InputError(
                f"cannot write to {folder}: {error.filename} is not a folder"
            ) from None
        except OSError as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}") from None


def _lock(descriptor: int, folder: Path) -> None:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"another `fpconform generate` is writing to {folder}") from None
    except OSError:
        pass  # Some network file systems cannot lock a folder.


def stage(staging: Path, name: str, content: bytes) -> None:
    path = staging / name
    if path.exists():
        return  # Cases share files.
    path.parent.mkdir(parents=True, exist_ok=True)
    # Two workers may write the same shared file, so each writes its own and renames it.
    private = staging / f"part-{os.getpid()}"
    private.write_bytes(content)
    private.replace(path)


def install(folder: Path, files: Mapping[str, str], entry_points: Collection[str]) -> list[Path]:
    """Move the staged files and manifest in. Returns where edited files were set aside."""
    old = listed_files(folder / MANIFEST) | listed_files(folder / _JOURNAL)
    _refuse_foreign(folder, files.keys() - old.keys())
    on_disk = {name: _digest_on_disk(folder, name) for name in old}
    edited = [
        name for name in old if on_disk[name] not in (None, files.get(name), *old[name].split())
    ]

    staging = folder / _STAGING
    either = {name: f"{old.get(name, '')} {files.get(name, '')}" for name in {**files, **old}}
    stage(staging, _JOURNAL, manifest_bytes("", {}, either))
    (staging / _JOURNAL).replace(folder / _JOURNAL)
    (folder / MANIFEST).unlink(missing_ok=True)
    kept = [_set_aside(folder / name) for name in edited]
    for name in sorted(old, key=lambda name: name not in entry_points):
        (folder / name).unlink(missing_ok=True)
    for parent in _parents(files):
        (folder / parent).mkdir(exist_ok=True)
    for name in [*sorted(files, key=lambda name: name in entry_points), MANIFEST]:
        shutil.move(staging / name, folder / name)
    (folder / _JOURNAL).unlink()
    for parent in reversed(_parents(old)):
        with suppress(OSError):
            (folder / parent).rmdir()
    return kept


def _parents(names: Iterable[str]) -> list[Path]:
    """The folders that these files lie in, each before those inside it."""
    nearest = map(Path, {posixpath.dirname(name) for name in names} - {""})
    return sorted({parent for folder in nearest for parent in (folder, *folder.parents[:-1])})


def _refuse_foreign(folder: Path, names: Collection[str]) -> None:
    not_folders = [str(parent) for parent in _parents(names) if not (folder / parent).is_dir()]
    for path in map(folder.joinpath, [*not_folders, *sorted(names)]):
        if os.path.lexists(path):
            raise InputError(
                f"{path} is in the way, and fpconform did not write it; "
                "move it away or choose another folder"
            )


def _set_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.edited{number or ''}") for number in count())
    return path.rename(next(name for name in names if not os.path.lexists(name)))


def _digest_on_disk(folder: Path, name: str) -> str | None:
    path = folder / name
    if not os.path.lexists(path):
        return None
    if not path.is_file() or path.stat().st_size > _LARGEST_FILE:
        return ""
    return file_digest(name, path.read_bytes())


def drift(folder: Path, files: Mapping[str, str]) -> list[str]:
    """How `folder` differs from `files`, which include the manifest. One line for each file."""
    problems = []
    try:
        for name, digest in sorted(files.items()):
            if (found := _digest_on_disk(folder, name)) != digest:
                problems.append(f"{'missing' if found is None else 'changed'}: {name}")
        old: dict[str, str] = {}
        with suppress(InputError):  # A damaged manifest has been reported as changed.
            old = listed_files(folder / MANIFEST)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    stale = [name for name in old if name not in files and (folder / name).exists()]
    return problems + [f"no longer generated: {name}" for name in stale]
