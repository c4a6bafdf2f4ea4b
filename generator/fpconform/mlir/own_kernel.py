"""The user's own `func.func @kernel`, in place of a case's arith operation."""

import re
from dataclasses import dataclass
from functools import cache
from math import prod
from typing import TYPE_CHECKING, NamedTuple, Self

from fpconform.base.decoding import decode_text
from fpconform.base.templates import render
from fpconform.base.toml_file import SIZE_LIMIT, read_limited
from fpconform.harness.errors import InputError, describe_exception, located
from fpconform.mlir.arith import missing_type, operand_formats
from fpconform.mlir.loop import Shape
from fpconform.mlir.pipelines import TO_LLVM, TO_LOOPS
from fpconform.model.cases import Case
from fpconform.model.formats import FORMATS, INTEGERS

if TYPE_CHECKING:
    from jinja2 import Template

_MOST_ELEMENTS = 256
_DYNAMIC_SIZES = (5, 3, 2)  # From the last dimension on. Unlike sizes show a transposition.
_VARIABLES = ("op", "src", "dst", "scale_format", "rounding")
_COMMENT = re.compile(r"""("(?:[^"\\\n]|\\.)*")|//.*""")
_ATTRIBUTES = re.compile(r"\{[^{}]*=[^{}]*\}(?=\s*[,)])")
_SIGNATURE = re.compile(
    r"func\.func\s+(?:\w+\s+)?@kernel\s*\((?P<arguments>[^()]*)\)\s*"
    r"->\s*\(?(?P<result>[^(){]*?)\)?\s*(?:attributes\b|\{)"
)
_TYPE = re.compile(r"(\w+)|(vector|tensor)<((?:(?:[1-9]\d{0,8}|\?)x)*)(\w+)>")
_MODULE = re.compile(r"^(?:builtin\.)?module\b[^\n]*\{[ \t]*\n(.*)^\}", re.MULTILINE | re.DOTALL)
_ALIAS = re.compile(r"^[#!][\w.$-]+ *=.*\n", re.MULTILINE)
_ELEMENTS = {*FORMATS, *(integer.name for integer in INTEGERS)}


class Type(NamedTuple):
    """A type in the kernel's signature."""

    element: str

    container: str = ""
    """`vector` or `tensor`. Empty for a scalar."""

    dimensions: tuple[str, ...] = ()
    """As they are written, so a tensor's may be `?`."""

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _TYPE.fullmatch("".join(text.split()))
        is_dynamic_vector = found and found[2] == "vector" and "?" in found[3]
        if not found or is_dynamic_vector or (found[1] or found[4]) not in _ELEMENTS:
            raise InputError(
                f"@kernel has the type {text.strip()!r:.60}; it must take and give scalars, "
                "vectors or tensors of the case's formats"
            )
        return cls(found[1] or found[4], found[2] or "", tuple((found[3] or "").split("x")[:-1]))

    @property
    def sizes(self) -> tuple[int, ...]:
        last = len(self.dimensions) - 1
        return tuple(
            _DYNAMIC_SIZES[min(last - place, 2)] if size == "?" else int(size)
            for place, size in enumerate(self.dimensions)
        )

    def __str__(self) -> str:
        whole = "x".join([*self.dimensions, self.element])
        return f"{self.container}<{whole}>" if self.container else self.element


class Function(NamedTuple):
    """The kernel as it is for one case."""

    text: str
    arguments: tuple[Type, ...]
    result: Type

    @classmethod
    def parse(cls, text: str) -> Self:
        code = _COMMENT.sub(lambda found: found[1] or "", text)
        found = _SIGNATURE.search(_ATTRIBUTES.sub("", code))
        if not found:
            raise InputError("it has no `func.func @kernel(%x: TYPE) -> TYPE {`")
        types = [argument.partition(":")[2] for argument in found["arguments"].split(",")]
        arguments, result = tuple(map(Type.parse, types)), Type.parse(found["result"])
        if len(arguments) > 2 or any(argument.sizes != result.sizes for argument in arguments):
            raise InputError("@kernel must take x, or x and a scale, in the shape of its result")
        if prod(result.sizes) > _MOST_ELEMENTS:
            raise InputError(f"{result} has more than the limit of {_MOST_ELEMENTS} elements")
        # Comments go, since lit and FileCheck would act on them. The caller shares its module.
        lines = [line.rstrip() for line in _MODULE.sub(r"\1", code).splitlines()]
        return cls("\n".join(filter(None, lines)), arguments, result)

    @property
    def shape(self) -> Shape:
        """What @convert takes: the elements in one row."""
        return Shape((prod(self.result.sizes),) if self.result.sizes else ())

    @property
    def has_tensors(self) -> bool:
        return "tensor<" in self.text

    @property
    def to_llvm(self) -> tuple[str, ...]:
        """The passes that follow the user's."""
        return TO_LOOPS + TO_LLVM if self.has_tensors else TO_LLVM

    @property
    def aliases(self) -> str:
        """The aliases of attributes and types, which must stand outside any module."""
        return "".join(_ALIAS.findall(self.text))

    def with_caller(self, case: Case) -> str:
        """The kernel without its `aliases`, and a @convert on raw bits that calls it."""
        context = {"function": self, "operands": operand_formats(case), "target": case.target}
        caller = render("mlir/own_kernel.mlir", **context).decode().rstrip()
        return f"{_ALIAS.sub('', self.text)}\n\n{caller}"


@dataclass(frozen=True)
class OwnKernel:
    """The text of a --kernel file, which is a Jinja template."""

    source: str

    @classmethod
    def read(cls, path: str) -> Self:
        with located(path):
            kernel = cls(decode_text(read_limited(path, SIZE_LIMIT), "replace"))
            kernel._rendered(dict.fromkeys(_VARIABLES, "f32"))  # It shows most mistakes.
        return kernel

    def for_case(self, case: Case) -> Function:
        """Raises `NotImplementedError` for a case that the kernel does not do."""
        if not Shape().applies_to(case):
            raise NotImplementedError(f"a kernel cannot stand in for {case.operation.name}")
        if case.conversion.is_stochastic:
            raise NotImplementedError("a kernel takes no seed")
        if reason := missing_type((case.source, case.target)):
            raise NotImplementedError(reason)
        names = {name: getattr(case.names, name) for name in _VARIABLES}
        function = self._rendered(names | {"scale_format": case.scale_format.name})
        wanted = [kind.name for kind in (*operand_formats(case).values(), case.target)]
        found = [value.element for value in (*function.arguments, function.result)]
        if len(wanted) != len(found):
            raise NotImplementedError(f"the kernel takes {'no' if len(found) == 2 else 'a'} scale")
        if wanted != found:
            raise NotImplementedError(f"the kernel is from {', '.join(found[:-1])} to {found[-1]}")
        return function

    def lacks(self, case: Case) -> str | None:
        """Why the kernel does not do the case, if it does not."""
        try:
            self.for_case(case)
        except NotImplementedError as reason:
            return str(reason)
        return None

    def own_options(self) -> dict[str, str]:
        """The --op, --src and --dst that the signature implies. Empty if it has a variable."""
        first, second = (self._rendered(dict.fromkeys(_VARIABLES, name)) for name in ("f32", "f16"))
        if (first.arguments, first.result) != (second.arguments, second.result):
            return {}
        source, target = FORMATS.get(first.arguments[0].element), FORMATS.get(first.result.element)
        if not (source and target):
            op = "fptosi" if source else "sitofp"
        elif source.is_narrow and target.is_narrow:
            op = "convert"
        else:
            stem = "extf" if source.is_narrow else "truncf"
            op = f"scaling_{stem}" if len(first.arguments) == 2 else stem
        return {"op": op, "src": first.arguments[0].element, "dst": first.result.element}

    def _rendered(self, variables: dict[str, str]) -> Function:
        from jinja2 import TemplateError

        try:
            text = _template(self.source).render(variables)
        except TemplateError as error:
            line = f"line {error.lineno}: " if hasattr(error, "lineno") else ""
            raise InputError(f"{line}{error}; the variables are {', '.join(_VARIABLES)}") from None
        except Exception as error:  # A template's expressions raise Python's own errors.
            raise InputError(f"the template raised {describe_exception(error)}") from None
        return Function.parse(text)


@cache
def _template(source: str) -> "Template":
    from jinja2 import StrictUndefined
    from jinja2.sandbox import SandboxedEnvironment

    # `reproduce` renders the text in a report, which may be someone else's.
    return SandboxedEnvironment(undefined=StrictUndefined).from_string(source)
