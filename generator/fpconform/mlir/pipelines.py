"""The passes that lower a kernel: the named pipelines, and the user's own."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fpconform.harness.errors import InputError, look_up
from fpconform.model.formats import F8E4M3B11FNUZ, F8E5M3FNU, NARROW, Format

EXPAND_OPTIONS = "%arith_expand_options"
"""In a named pipeline, it stands for every `include-*` option that the tool's arith-expand has."""

TO_LLVM = (
    "-convert-vector-to-llvm",
    "-convert-scf-to-cf",
    "-convert-to-llvm",
    "-reconcile-unrealized-casts",
)
"""The passes that follow any pipeline. They run apart, since -pass-pipeline allows no others."""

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
    """The passes that rewrite the operations on narrow floats."""

    to_llvm: tuple[str, ...]
    """The passes that then leave only what mlir-translate takes."""


@dataclass(frozen=True)
class LitPipeline:
    """What a lit test lowers its conversion with."""

    arguments: tuple[str, ...]
    """For mlir-opt."""

    name: str = ""
    """Empty for the user's own passes."""

    optional: Mapping[str, str] = field(default_factory=dict)
    """Passes that go first, and that a tool may lack. A kernel with a pass's text needs it."""

    for_casts: bool = True
    for_arithmetic: bool = True
    """Which kernels have upstream tests under it."""

    def with_optional(self, is_wanted: Callable[[str], bool]) -> "LitPipeline":
        return replace(self, arguments=(*filter(is_wanted, self.optional), *self.arguments))

    def for_kernel(self, text: str) -> "LitPipeline":
        """With the optional passes that the text needs."""
        return self.with_optional(lambda argument: self.optional[argument] in text)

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


def _through_f32(*formats: Format) -> str:
    names = ",".join(kind.name for kind in formats)
    return f"-arith-emulate-unsupported-floats=source-types={names} target-type=f32"


_EXPAND = f"-arith-expand={EXPAND_OPTIONS}"
_APFLOAT = "-convert-arith-to-apfloat"
_EMULATED_LATER = (F8E4M3B11FNUZ, F8E5M3FNU)  # LLVM 22's pass refuses their names.
_EMULATE = (
    _through_f32(*(kind for kind in NARROW if kind not in _EMULATED_LATER)),
    "-math-extend-to-supported-types",
    _EXPAND,
    # The arithmetic in f32 is lowered first, so that APFloat gets only the conversions left over.
    "-convert-arith-to-llvm",
    _APFLOAT,
)

PIPELINES = {
    "apfloat": LitPipeline(
        ("-arith-expand", _APFLOAT), "apfloat", {"-convert-math-to-apfloat": "math."}
    ),
    "expand": LitPipeline((_EXPAND,), "expand", for_arithmetic=False),
    "emulate": LitPipeline(
        _EMULATE,
        "emulate",
        {_through_f32(kind): kind.name for kind in _EMULATED_LATER},
        for_casts=False,
    ),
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
