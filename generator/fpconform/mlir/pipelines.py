"""The passes that lower a conversion: the named pipelines, and the user's own."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fpconform.harness.errors import InputError, look_up

EXPAND_OPTIONS = "%arith_expand_options"
"""In a named pipeline, it stands for every `include-*` option that the tool's arith-expand has."""

TO_LLVM = (
    "-convert-vector-to-llvm",
    "-convert-scf-to-cf",
    "-convert-to-llvm",
    "-reconcile-unrealized-casts",
)
"""What follows any pipeline. It runs apart, since -pass-pipeline allows no other pass."""

TO_LOOPS = (
    "-one-shot-bufferize=bufferize-function-boundaries",
    "-buffer-deallocation-pipeline",
    "-convert-linalg-to-loops",
    "-expand-strided-metadata",
    "-lower-affine",
)
"""What takes a matrix product's tensors to where `TO_LLVM` starts."""

PORTABLE = "-mlir-print-op-generic"
"""For a user's tool, whose LLVM may spell operations in other ways than the next program's."""

# One textual pipeline. Its spaces need no quotes.
_TEXTUAL = re.compile(r"""(?:--?pass-pipeline=)?([\w.]+\([^'"]*\))""")


class Pipeline(NamedTuple):
    """Arguments for mlir-opt."""

    conversion: tuple[str, ...]
    """The passes that rewrite arith's conversions."""

    to_llvm: tuple[str, ...]
    """Those that then leave only what mlir-translate takes."""


@dataclass(frozen=True)
class LitPipeline:
    """What a lit test lowers its conversion with."""

    arguments: tuple[str, ...]
    """For mlir-opt."""

    name: str = ""
    """Empty for the user's own passes."""

    @property
    def libraries(self) -> tuple[str, ...]:
        """The run-time libraries that the lowered code calls."""
        uses_apfloat = any("apfloat" in argument for argument in self.arguments)
        return ("mlir_c_runner_utils", *(["mlir_apfloat_wrappers"] if uses_apfloat else []))

    @property
    def run_line(self) -> str:
        """The arguments as lit's shell must see them. The user's text is never substituted."""
        if self.name:
            return shlex.join(self.arguments).replace(EXPAND_OPTIONS, f'"{EXPAND_OPTIONS}"')
        return for_lit(self.arguments)


def for_lit(words: Sequence[str]) -> str:
    """Words for a RUN line, in which lit then substitutes nothing."""
    if not all(word.isprintable() for word in words):
        raise InputError(f"{shlex.join(words)!r} has a control character")
    # lit replaces %(line) even after a second percent sign, so empty quotes break it up.
    return shlex.join(words).replace("%", "%%").replace("%(", "%''(")


PIPELINES = {
    "apfloat": LitPipeline(("-arith-expand", "-convert-arith-to-apfloat"), "apfloat"),
    "expand": LitPipeline((f"-arith-expand={EXPAND_OPTIONS}",), "expand"),
}


def find_pipeline(text: str) -> LitPipeline:
    """A named pipeline, mlir-opt's arguments as a shell would split them, or a textual pipeline."""
    if not text.isprintable():
        raise InputError(f"--pipeline {text!r} has a control character; write it on one line")
    text = text.strip()
    if not text:
        raise InputError(f"--pipeline is empty; give {', '.join(PIPELINES)} or mlir-opt passes")
    if textual := _TEXTUAL.fullmatch(text):
        return LitPipeline((f"-pass-pipeline={textual[1]}",))
    if not text.lstrip("'\"").startswith("-"):
        try:
            return look_up("pipeline", text, PIPELINES)
        except InputError as error:
            raise InputError(f"{error} (passes start with a dash: --pipeline=-PASS)") from None
    try:
        return LitPipeline(tuple(shlex.split(text)))
    except ValueError as error:
        raise InputError(f"cannot split --pipeline {text!r}: {str(error).lower()}") from None
