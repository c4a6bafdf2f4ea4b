"""The file in which a user declared something, as a report identifies it."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fpconform.base.toml_file import SIZE_LIMIT, read_limited


@dataclass(frozen=True)
class Origin:
    file: str
    """The file's name, without its folder."""

    sha256: str

    @classmethod
    def of(cls, path: str | os.PathLike[str]) -> Self:
        return cls(Path(path).name, hashlib.sha256(read_limited(path, SIZE_LIMIT)).hexdigest())
