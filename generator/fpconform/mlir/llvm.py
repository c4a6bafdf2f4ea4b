"""Finds one installation of LLVM, and asks its tools what they can do.

The lit suite has a copy of this module, so it needs only the standard library.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

# A whole word, or the end of one as in vector<8xf8E5M2>.
_NARROW_TYPE = re.compile(r"(?:\b|(?<=\dx))f\d+E\d+M\d+[A-Z0-9]*\b")
_INVALID_IR = re.compile(r"error: '[\w.]+' op ")
_UNKNOWN_MODE = re.compile(
    r"error: expected ':'\n.*?= ([\w.]+) %.* (?:to_nearest_away|toward_zero|upward|downward) :"
)
# What the tools say of a valid conversion that a pipeline cannot lower, and the reason to give.
_PIPELINE_LIMITS = {
    r"error: failed to legalize operation '([^']+)'": "the pipeline cannot lower {}",
    r"error: could not map source type '(\w+)'": "the pipeline cannot emulate {}",
    r"error: Dialect `\w+' not found for custom op '([^']+)'": "the pipeline does not lower {}",
    r"LLVM Translation failed for operation: (\S+)": "the pipeline does not lower {}",
}

UNCHANGED = "the pipeline changes nothing in the kernel"
INVERTED = "narrowing and then widening differs from the two steps apart, so the code is inverted"


class MissingToolError(ImportError):
    """A program of LLVM's is missing or does not start. A backend that needs it cannot load."""


class Llvm:
    """The installation that `program` belongs to. That is mlir-opt, unless MLIR is not needed."""

    def __init__(self, program: Path) -> None:
        self.program = program
        self.name = re.sub(r"-\d+$", "", program.name)
        """For messages. A user's own *-opt can be asked the same questions as mlir-opt."""
        self._suffix = program.name.removeprefix(self.name)
        # Links such as /usr/bin/mlir-opt-22 lead to the installation itself.
        self._folders = [program.parent, program.resolve().parent]
        self._has_type: dict[str, bool] = {}
        self._has_pass: dict[str, bool] = {}

    @classmethod
    def find(cls, *tools: str, by: str = "mlir-opt") -> Llvm:
        """The first installation with `by` and `tools`. $FPCONFORM_LLVM_BIN may name one."""
        chosen = os.environ.get("FPCONFORM_LLVM_BIN")
        for path in _candidates(chosen, by):
            if shutil.which(path):
                llvm = cls(path.absolute())
                if all(map(llvm.tool, tools)):
                    return llvm
        place = chosen or "PATH or /usr/lib/llvm-*"
        raise MissingToolError(f"cannot find {', '.join([by, *tools])} in {place}")

    def tool(self, name: str) -> str | None:
        """The path of a program of this installation."""
        own, target = self._folders
        # Beside /usr/bin/mlir-opt-22, a plain name may be of another version.
        paths = [own / (name + self._suffix), target / (name + self._suffix), target / name]
        paths += [folder.parent / "libexec" / "llvm" / name for folder in self._folders]  # conda.
        return next((str(path) for path in paths if shutil.which(path)), None)

    def required_tool(self, name: str) -> str:
        """The path of a program that may also come from elsewhere on PATH."""
        if path := self.tool(name) or shutil.which(name):
            return path
        raise MissingToolError(f"cannot find {name} beside {self.program} or in PATH")

    def library(self, name: str) -> str | None:
        """The path of a run-time library. Debian may have only lib*.so.22.1."""
        # mlir-opt may be the user's wrapper, beside links to the installation's other tools.
        programs = filter(None, map(self.tool, ("mlir-opt", "mlir-runner", "llc")))
        roots = [Path(program).resolve().parent.parent for program in programs]
        for root in [*roots, self.program.parent.parent]:
            for pattern in (f"lib{name}.so", f"lib{name}.dylib", f"lib{name}.so.*"):
                for path in sorted(root.glob(f"lib*/{pattern}")):
                    if path.is_file():
                        return str(path)
        return None

    def opt(self, *arguments: str, source: str = "") -> subprocess.CompletedProcess[str]:
        return _run([str(self.program), *arguments], source)

    def version(self) -> str:
        found = re.search(r"(?:LLVM|clang) version (\S+)", self.opt("--version").stdout)
        return found[1] if found else "unknown"

    def parses(self, source: str) -> bool:
        return self.opt(source=source).returncode == 0

    def has_pass(self, argument: str) -> bool:
        if argument not in self._has_pass:
            self._has_pass[argument] = self.opt(argument).returncode == 0
        return self._has_pass[argument]

    def leaves_alone(self, source: str, passes: Sequence[str]) -> bool:
        """Whether the passes run, and change nothing."""
        before, after = self.opt(source=source), self.opt(*passes, source=source)
        return not (before.returncode or after.returncode) and before.stdout == after.stdout

    def unknown_name(self, source: str, errors: str) -> str | None:
        """What mlir-opt lacks, if that is why it did not parse `source`."""
        if found := re.search(r"custom op '([^']+)' is unknown", errors):
            return f"{self.name} has no operation {found[1]}"
        if found := _UNKNOWN_MODE.search(errors):
            return f"{self.name} has no rounding mode on {found[1]}"
        for name in sorted(set(_NARROW_TYPE.findall(re.sub(r"//.*", "", source)))):
            if name not in self._has_type:
                self._has_type[name] = self.parses(f"func.func private @probe({name})")
            if not self._has_type[name]:
                return f"{self.name} has no type {name}"
        return None

    def processors(self, triple: str) -> list[str]:
        """The processors that llc knows for a target. Empty without llc or the target."""
        if not (llc := self.tool("llc")):
            return []
        done = _run([llc, f"-mtriple={triple}", "-mcpu=help"])
        return re.findall(r"Select the (\S+) processor", done.stdout + done.stderr)

    def has_feature(self, triple: str, name: str) -> bool:
        """Whether llc knows this feature of a target. False without llc or the target."""
        if not (llc := self.tool("llc")):
            return False
        done = _run([llc, f"-mtriple={triple}", "-mattr=help"])
        return re.search(rf"(?m)^ +{re.escape(name)} +- ", done.stdout + done.stderr) is not None

    def expand_options(self) -> str:
        """Options that turn on every expansion that this arith-expand has."""
        done = self.opt("--help")
        if done.returncode:
            raise MissingToolError(f"{self.program} --help failed: {done.stderr.strip()}")
        listing = re.search(r"(?m)^( +)--arith-expand .*\n((?:\1 .*\n| +=.*\n)*)", done.stdout)
        names = re.findall(r"(?m)^ +--(include-[\w-]+)", listing[2]) if listing else []
        return " ".join(f"{name}=true" for name in names)


def pipeline_limit(errors: str) -> str | None:
    """Why a conversion is unsupported, if a tool's messages show a limit of the pipeline.

    A pass whose output fails the verifier has a fault, whatever the later tools say.
    """
    if _INVALID_IR.search(errors):
        return None
    for pattern, reason in _PIPELINE_LIMITS.items():
        if found := re.search(pattern, errors):
            return reason.format(found[1])
    return None


def _candidates(chosen: str | None, name: str) -> Iterator[Path]:
    """The places of a program to try: a plain name, then the highest version, then Debian's."""
    folders = [Path(folder) for folder in ([chosen] if chosen else os.get_exec_path())]
    yield from (folder / name for folder in folders)
    numbered = [path for folder in folders for path in folder.glob(f"{name}-[0-9]*")]
    yield from sorted(numbered, key=_version, reverse=True)
    if not chosen:
        yield from sorted(Path("/usr/lib").glob(f"llvm-*/bin/{name}"), key=_version, reverse=True)


def _version(path: Path) -> int:
    found = re.search(r"-(\d+)(/bin/[\w-]+)?$", str(path))
    return int(found[1]) if found else 0


def _run(command: Sequence[str], source: str = "") -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, input=source, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise MissingToolError(f"cannot run {command[0]}: {error.strerror}") from None
