"""The tables that `fpconform list` prints."""

from collections.abc import Callable, Iterator, Sequence

from fpconform.backends.finding import registered_backends
from fpconform.base.workers import Workers
from fpconform.catalog.registry import OPERATIONS, PROFILES
from fpconform.catalog.suites import built_in_suites, find_suite
from fpconform.check.run import ask_backend
from fpconform.harness.errors import BackendError, InputError
from fpconform.model.decimals import decimal
from fpconform.model.formats import DRAFT, FORMATS

_LOAD_SECONDS = 120

Rows = Iterator[Sequence[object]]


def _formats() -> Rows:
    yield "format", "exponent", "mantissa", "bias", "max", "Inf", "NaN", "also called"
    for each in (FORMATS | DRAFT).values():
        yield (
            each.name,
            each.exponent_bits,
            each.mantissa_bits,
            each.bias,
            decimal(each, each.largest).removeprefix("+"),
            *("yes" if has else "no" for has in (each.has_infinity, each.has_nan)),
            ", ".join(each.aliases) + " (draft)" * (each.name in DRAFT),
        )


def _operations() -> Rows:
    yield "operation", "what it converts"
    yield from ((each.name, each.summary) for each in OPERATIONS.values())


def _profiles() -> Rows:
    yield "profile", "evidence", "source"
    yield from ((each.name, each.evidence.value, each.source) for each in PROFILES.values())


def _suites() -> Rows:
    yield "suite", "inputs"
    yield from ((name, find_suite(name).description) for name in built_in_suites())


def _backends() -> Rows:
    yield "backend", "state"
    with Workers(1, _LOAD_SECONDS) as workers:
        for name in registered_backends():
            try:
                about = ask_backend(name, workers)
                yield name, f"available; profile {', '.join(about.profiles) or 'ocp'}"
            except (InputError, BackendError) as error:
                yield name, "missing: " + str(error).removeprefix(f"cannot load backend {name}: ")


TOPICS: dict[str, Callable[[], Rows]] = {
    "formats": _formats,
    "ops": _operations,
    "profiles": _profiles,
    "suites": _suites,
    "backends": _backends,
}


def aligned(rows: Rows) -> str:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
