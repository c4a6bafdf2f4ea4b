"""The tables that `fpconform list` prints."""

from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import entry_points

from fpconform.backends.finding import ask_backend, registered_backends
from fpconform.base.workers import Workers
from fpconform.catalog.registry import FAMILIES, PROFILES
from fpconform.catalog.suites import built_in_suites, find_suite
from fpconform.harness.errors import BackendError, InputError, UnavailableError
from fpconform.harness.loading import loading
from fpconform.model.cases import Operation
from fpconform.model.decimals import decimal
from fpconform.model.formats import BUILT_IN, DRAFT

_LOAD_SECONDS = 120

Lines = Iterator[Sequence[object]]


def _formats() -> Lines:
    yield "format", "exponent", "mantissa", "bias", "max", "Inf", "NaN", "also called"
    for kind in BUILT_IN.values():
        if not kind.is_float:
            yield kind.name, "-", "-", "-", "-", "no", "no", ", ".join(kind.aliases)
            continue
        yield (
            kind.name,
            kind.exponent_bits,
            kind.mantissa_bits,
            kind.bias,
            decimal(kind, kind.largest).removeprefix("+"),
            "yes" if kind.has_infinity else "no",
            "yes" if kind.has_nan else "no",
            ", ".join(kind.aliases) + (" (draft)" if kind.name in DRAFT else ""),
        )


def _operations() -> Lines:
    """The family is a column, so that a script can still take each line's first word as a name."""
    groups: dict[str, list[Operation]] = {}
    for family in FAMILIES:
        groups.setdefault(family.heading, []).extend(family.operations)
    yield "operation", "family", "what it computes"
    for heading, operations in groups.items():
        yield "", "", ""
        yield from ((operation.name, heading, operation.summary) for operation in operations)


def _profiles() -> Lines:
    yield "profile", "evidence", "source"
    for profile in PROFILES.values():
        yield profile.name, profile.evidence.value, profile.source


def _suites() -> Lines:
    yield "suite", "inputs"
    yield from ((name, find_suite(name).description) for name in built_in_suites())


def _backends() -> Lines:
    yield "backend", "state"
    libraries: dict[str, Callable[[], None]] = {}
    for entry in entry_points(group="fpconform.libraries"):
        libraries |= entry.load()
    with Workers(1, _LOAD_SECONDS) as workers:
        for name in registered_backends():
            try:
                if require_installed := libraries.get(name):  # Importing it would take seconds.
                    with loading(name):
                        require_installed()
                    yield name, "available"
                else:
                    about = ask_backend(name, workers)
                    yield name, f"available; profile {', '.join(about.profiles) or 'ocp'}"
            except UnavailableError as error:
                yield name, f"missing: {error.reason}"
            except (InputError, BackendError) as error:
                yield name, f"missing: {error}"


TOPICS: dict[str, Callable[[], Lines]] = {
    "formats": _formats,
    "ops": _operations,
    "profiles": _profiles,
    "suites": _suites,
    "backends": _backends,
}
