"""Backends in C or C++ that fpconform compiles: a whole source file, or one scalar function."""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self

from fpconform.backends.c_signature import Signature
from fpconform.backends.calling import Adapter
from fpconform.backends.shared_library import LIBRARY_NAME, SharedLibrary, local_path, open_library
from fpconform.base.templates import render
from fpconform.harness.arrays import Bits
from fpconform.harness.errors import BackendError, InputError
from fpconform.model.cases import Case

HEADER = files("fpconform.templates") / "c" / "fpconform.h"

_SOURCE = re.compile(r".*\.(?i:c|cc|cpp|cxx)", re.DOTALL)
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*(::[A-Za-z_]\w*)*", re.ASCII)
_NAMED = re.compile(
    rf"(?P<path>{_SOURCE.pattern}|{LIBRARY_NAME.pattern}):(?P<function>.*)", re.DOTALL
)
_IN_CALLER = re.compile(r"^<stdin>:[\d:]* error: ")
_WORD_OF_A_RULE = re.compile(r"(?:\\ |\S)+")
_OTHER_TYPE = "fpconform: the function has another type"
_TOO_WIDE = 2  # The caller's only error code.
_MOST_ERROR_LINES = 3


@dataclass(frozen=True)
class CName:
    """A BACKEND that needs a compiler."""

    path: str
    function: str = ""

    @classmethod
    def parse(cls, backend: str) -> Self | None:
        if _SOURCE.fullmatch(backend):
            return cls(backend)
        if not (found := _NAMED.fullmatch(backend)):
            return None
        if not _IDENTIFIER.fullmatch(found["function"]):
            raise InputError(f"{found['function']!r:.60} is not the name of a C function")
        return cls(found["path"], found["function"])

    @property
    def place(self) -> str:
        return local_path(self.path)

    @property
    def is_source(self) -> bool:
        return bool(_SOURCE.fullmatch(self.path))

    @property
    def is_cpp(self) -> bool:
        return self.is_source and not self.path.lower().endswith(".c")

    @property
    def variables(self) -> tuple[str, str, str]:
        """The environment variables for the compiler and its flags, then the default compiler."""
        return ("CXX", "CXXFLAGS", "c++") if self.is_cpp else ("CC", "CFLAGS", "cc")

    def arguments(self) -> list[str]:
        """The compiler's arguments. A scalar function's caller is read from standard input."""
        language = "c++" if self.is_cpp else "c"
        source = ["-x", language, "-" if self.function else self.place, "-x", "none"]
        if not self.is_source:
            return [*source, "-ldl"]
        if not self.function:
            return [*source, "-lm"]
        aside = "-Dfpconform_backend=fpconform_own_backend"  # The source may have one too.
        return [aside, "-include", self.place, *source, "-lm"]

    def caller(self, case: Case | None) -> str:
        """An `fpconform_backend` that calls the function on each row. Without a case, on none."""
        signature = Signature.of(case) if case else None
        context = {"signature": signature, "other": _OTHER_TYPE, "too_wide": _TOO_WIDE}
        return render("c/scalar_caller.c", name=self, **context).decode()


def load_c(name: CName) -> Adapter:
    if not Path(name.path).is_file():
        raise InputError(f"{name.path} does not exist")
    return ScalarFunction(name) if name.function else _compiled(name, "")


class ScalarFunction(Adapter):
    """A C function of one row, for which a caller is compiled with each case's types.

    If the function is in a source file, the compiler also checks that it has those types.
    """

    is_one_conversion = True

    def __init__(self, name: CName) -> None:
        self._name, self.files = name, [Path(name.path)]
        self._callers: dict[Signature, SharedLibrary] = {}
        if name.is_source:
            self.files = list(_compiled(name, name.caller(None)).files)
        elif not hasattr(open_library(Path(name.path)), name.function):
            raise InputError(f"{name.path} does not export {name.function}")

    def __call__(self, case: Case, x: Bits, **others: Bits) -> object:
        name, signature = self._name, Signature.of(case)
        if case.names.scale_format and not name.is_source:
            raise NotImplementedError("a library's function is taken to have the default scale")
        if signature not in self._callers:
            try:
                self._callers[signature] = _compiled(name, name.caller(case))
            except InputError as error:
                if _OTHER_TYPE not in str(error):
                    raise
                raise NotImplementedError(
                    f"it is not {signature.declaration(name.function)}"
                ) from None
        try:
            return self._callers[signature](case, x, **others)
        except BackendError as error:
            if str(error).endswith(f"error code {_TOO_WIDE}"):
                raise BackendError(f"returned more bits than {case.target.name} has") from None
            raise


def _compiled(name: CName, caller: str) -> SharedLibrary:
    compiler_name, flags_name, usual = name.variables
    compiler = shlex.split(os.environ.get(compiler_name, "")) or [usual]
    flags = shlex.split(os.environ.get(flags_name, ""))
    with tempfile.TemporaryDirectory() as folder:
        library, rule = Path(folder, "backend.so"), Path(folder, "backend.d")
        Path(folder, HEADER.name).write_bytes(HEADER.read_bytes())
        own = ["-shared", "-fPIC", "-I", folder, "-MMD", "-MF", str(rule), "-o", str(library)]
        _run([*compiler, "-O2", *own, *name.arguments(), *flags], caller, name)
        loaded = SharedLibrary(library, name.path)
        words = _WORD_OF_A_RULE.findall(os.fsdecode(rule.read_bytes()).replace("$$", "$"))
        included = (Path(re.sub(r"\\([ #])", r"\1", word)) for word in words)
        others = [path for path in included if path.is_file() and path.parent != Path(folder)]
    loaded.files = list(dict.fromkeys([Path(name.path), *others]))
    return loaded


def _run(command: Sequence[str], source: str, name: CName) -> None:
    try:
        done = subprocess.run(
            command, input=source, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        variable = name.variables[0]
        raise InputError(f"cannot run {command[0]}: {error.strerror}; set ${variable}") from None
    if done.returncode:
        lines = done.stderr.splitlines()
        errors = [_IN_CALLER.sub("", line) for line in lines if "error" in line] or lines
        raise InputError(f"cannot compile {name.path}: {'; '.join(errors[:_MOST_ERROR_LINES])}")
