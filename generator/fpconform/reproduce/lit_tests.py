"""What a reproducer's lit test needs for a bug report: the tools' versions, and a plain command."""

import re
from collections.abc import Mapping, Sequence

from fpconform.base.templates import render
from fpconform.reproduce.own import BackendCode

_COMMENTS = {"mlir": "//", "llvm": ";"}
_FILES = {"mlir": "bug.mlir", "llvm": "bug.ll"}
_RUN_LINE = re.compile(r"^(?://|;) RUN:(.*)", re.MULTILINE)
_SUBSTITUTION = re.compile(r"%(%|mlir_\w+|[st])")


def lit_test(code: BackendCode, heading: Sequence[str], tools: Mapping[str, str]) -> str:
    file = _FILES[code.language]
    return render(
        "reproduce/lit_test",
        mark=_COMMENTS[code.language],
        heading=[line for line in heading if line],
        versions=", ".join(f"{name} {version}" for name, version in tools.items()),
        file=file,
        commands=_commands(code.text, file),
        code=code.text.strip("\n"),
    ).decode()


def _commands(test: str, file: str) -> list[list[str]]:
    """Each RUN line for a shell, as the stages of its pipeline."""

    def replacement(found: re.Match[str]) -> str:
        library = f"$(ls $LLVM/lib/lib{found[1]}.so* | head -1)"  # Debian has only lib*.so.22.1.
        return {"%": "%", "s": file, "t": "bug.tmp"}.get(found[1], library)

    script = _SUBSTITUTION.sub(replacement, "\n".join(_RUN_LINE.findall(test)))
    return [
        [re.sub(r" *\\\n *", " ", stage).strip() for stage in re.split(r"\\\n *\| ", command)]
        for command in re.split(r"(?<!\\)\n", script)
    ]
