"""Knows the files that `generate` wrote, which hold the model's answers and no backend's."""

import os
from contextlib import suppress
from pathlib import Path

from fpconform.harness.errors import InputError
from fpconform.render.manifest import MANIFEST, file_digest, listed_files


class GeneratedFiles:
    """A file counts while it is in its output folder, with the contents that the manifest gives."""

    def __init__(self) -> None:
        self._manifests: dict[Path, dict[str, str]] = {}

    def name_of(self, path: Path) -> str | None:
        """The file's name in the manifest, if `generate` wrote it."""
        if not os.path.isfile(path):  # noqa: PTH113  # Path.is_file raises if it may not look.
            return None
        path = path.resolve()
        for folder in path.parents:
            name = path.relative_to(folder).as_posix()
            if name == MANIFEST and self._listed(folder):
                return name
            digest = self._listed(folder).get(name)
            if digest and digest == file_digest(name, path.read_bytes()):
                return name
        return None

    def _listed(self, folder: Path) -> dict[str, str]:
        if folder not in self._manifests:
            self._manifests[folder] = {}
            with suppress(InputError, OSError):  # Other programs have manifests too.
                self._manifests[folder] = listed_files(folder / MANIFEST)
        return self._manifests[folder]
