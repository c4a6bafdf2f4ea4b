"""`fpconform.adapt`: a backend from a function on a library's own tensors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fpconform.base.toml_file import is_toml
from fpconform.catalog.registry import find_profile
from fpconform.catalog.selection import Names, Selection, as_selection, as_words
from fpconform.catalog.suites import match_operations
from fpconform.harness.arrays import Bits
from fpconform.harness.calling import CaseNames
from fpconform.harness.errors import (
    InputError,
    describe_exception,
    first_few,
    look_up,
    proper_spelling,
)
from fpconform.harness.loading import MAIN_ROUTE
from fpconform.model.cases import Case
from fpconform.model.format_file import find_format, find_formats
from fpconform.model.formats import BF16, F16, F32, Format
from fpconform.model.profiles.profile import OCP
from fpconform.tensors.kernel import ROUTES, Kernel
from fpconform.tensors.libraries import LIBRARIES
from fpconform.tensors.storage import Storage
from fpconform.vectors import memory

_MOST_NAMED = 4
_SIZES = ("m", "n", "k")

_Signature = tuple[str | int, ...]


class _Offer(NamedTuple):
    """What one call of `adapt` answers."""

    kernel: Kernel
    routes: Sequence[str]
    selections: Sequence[Selection]
    cases: Mapping[_Signature, Case]

    profiles: Sequence[str]
    """The names of the profiles that it answers under. Empty: any."""


class Adapted:
    """A backend. `first | second` answers the cases of both."""

    def __init__(self, offers: Sequence[_Offer], route: str = MAIN_ROUTE) -> None:
        self._offers, self._route = offers, route
        self.__wrapped__ = offers[0].kernel.function
        selections = [selection for offer in offers for selection in offer.selections]
        self.fpconform_cases = [vars(selection) for selection in selections]
        profiles = (name for selection in selections for name in selection.profile)
        self.profile = list(dict.fromkeys(profiles))
        others = dict.fromkeys(name for offer in offers for name in offer.routes if name != route)
        self.routes = {name: Adapted(offers, name) for name in others if route == MAIN_ROUTE}

    def __or__(self, other: "Adapted") -> "Adapted":
        if not isinstance(other, Adapted):
            return NotImplemented
        return Adapted([*self._offers, *other._offers])

    def __call__(self, case: CaseNames, x: Bits, **others: Bits) -> Bits | tuple[Bits, ...]:
        signature = _signature(case)
        reason = "it is adapted to other cases"
        for offer in self._offers:
            if signature not in offer.cases:
                continue
            if offer.profiles and case.profile not in offer.profiles:
                reason = f"it is adapted to the profile {' or '.join(offer.profiles)}"
            elif self._route not in offer.routes:
                reason = f"it is adapted without the route {self._route}"
            else:
                return offer.kernel(offer.cases[signature], self._route, {"x": x, **others})
        raise NotImplementedError(reason)


def adapt(
    function: Callable[..., Any],
    *,
    op: Names,
    src: Names = None,
    src2: Names = None,
    dst: Names = None,
    profile: Names = None,
    library: str = "torch",
    device: Any = None,
    packing: str | None = None,
    scale_layout: str = memory.ROWS,
    multiples: Mapping[str, int] | None = None,
    routes: Names = None,
    activations: str | None = None,
) -> Adapted:
    """A backend for a cast, a tensor operation or a product.

    `function` gets `x` by position and the other operands by name, as tensors of `library` in their
    own float types. It returns a tensor or, from a quantiser, (data, scales). Bad input raises
    `InputError`. See docs/reference/python.md.
    """
    if not callable(function):
        raise InputError(f"adapt takes a function, not a {type(function).__name__}")
    tensors = look_up("library", library, LIBRARIES)
    storage = Storage(
        None if packing is None else proper_spelling("packing", packing, memory.PACKINGS),
        proper_spelling("scale_layout", scale_layout, memory.SCALE_LAYOUTS),
    )
    possible = ROUTES if tensors.has_strides else ROUTES[:1]
    chosen = [proper_spelling(f"{library} route", name, possible) for name in as_words(routes)]
    given = as_selection(op=op, src=src, src2=src2, dst=dst, profile=profile)
    selections = list(_selections(given))
    cases = [selected.case for selection in selections for selected in selection.cases([OCP])]
    _require_served(given, cases)
    wide = None if activations is None else _activations(activations, cases)
    try:
        tensors.tensor(np.zeros(1, np.uint8), None, device)
    except Exception as error:
        where = "" if device is None else f" on the device {device!r}"
        raise InputError(f"{library} makes no tensor{where}: {describe_exception(error)}") from None
    offer = _Offer(
        Kernel(function, tensors, device, storage, _multiples(multiples or {}), wide),
        chosen or possible,
        selections,
        {_signature(case.names): case for case in cases},
        [find_profile(name).name for name in given.profile],
    )
    return Adapted([offer])


def _signature(case: CaseNames) -> _Signature:
    return case.op, case.src, case.src2, case.dst, case.rounding, case.scale_format, case.index


def _selections(given: Selection) -> Iterator[Selection]:
    """A selection for each operation. Without `src2`, a product's `y` has the format of `x`."""
    if not given.op:
        raise InputError("adapt needs an `op`")
    given.cases([OCP])  # Raises the reason if nothing is selected.
    profiles = tuple(str(Path(name).resolve()) if is_toml(name) else name for name in given.profile)
    operations = (operation for name in given.op for operation in match_operations(name))
    for operation in dict.fromkeys(operations):
        selection = replace(given, op=(operation.name,), profile=profiles)
        if given.src2 or not operation.second_sources(operation.sources[0]):
            yield selection
            continue
        for name in given.src or [kind.name for kind in operation.sources]:
            for kind in find_formats(name):
                if kind in operation.sources:
                    yield replace(selection, src=(kind.name,), src2=(kind.name,))


def _require_served(given: Selection, cases: Sequence[Case]) -> None:
    for case in cases:
        layout = case.layout
        is_cast = layout.elements == 1 and layout.operands.keys() <= {"x", "scale"}
        if not layout.matrices and not (is_cast and layout.operands["x"].per_row == 1):
            raise InputError(
                f"adapt serves casts, tensor.* and matrix products, not {case.operation.name}; "
                "see `fpconform list ops`"
            )
    targets = list(dict.fromkeys(case.target.name for case in cases))
    if not given.dst and len(targets) > 1:
        choices = first_few(targets, _MOST_NAMED)
        raise InputError(f"the function is not told its `dst`, so name it: one of {choices}")
    if nothing := given.selected_nothing(cases):
        raise InputError(nothing[0].removeprefix("--"))


def _activations(name: str, cases: Sequence[Case]) -> Format:
    wide = find_format(name)
    if wide not in (F16, BF16, F32):
        raise InputError(f"activations must be f16, bf16 or f32, not {wide.name}")
    if other := next((case for case in cases if not case.second_source), None):
        raise InputError(f"activations are for products, not for {other.operation.name}")
    return wide


def _multiples(given: Mapping[str, int]) -> dict[str, int]:
    if not isinstance(given, Mapping):
        raise InputError(f'multiples must be a dict such as {{"k": 32}}, not {given!r}')
    for name, size in given.items():
        if not isinstance(size, int | np.integer) or size < 1:
            raise InputError(f"the multiple of {name} must be a whole number from 1, not {size!r}")
    return {proper_spelling("size", name, _SIZES): int(size) for name, size in given.items()}
