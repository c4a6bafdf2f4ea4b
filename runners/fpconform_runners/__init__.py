"""The built-in backends. They use only the public names of fpconform, as a vendor's would.

`Runner` is defined here because a report has the digests of the files under its module's folder.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from fpconform_runners.common.batches import build_together
from fpconform_runners.common.cases import Case

Function = Callable[..., np.ndarray]
Calls = Iterable[tuple[object, object]]
"""The route and the case of each call."""


@dataclass(frozen=True, eq=False)
class Runner:
    """A backend, or one of its routes. fpconform reads its fields as a function's attributes."""

    function: Function
    """A backend's function, which is given a `Case`."""

    _: KW_ONLY

    build: Callable[[Case], object] | None = None
    """Compiles all that a call of the case needs. With it, cases are compiled in batches."""

    profile: str | Sequence[str] = ()
    routes: Mapping[str, "Runner"] = field(default_factory=dict)
    baseline: Path | None = None
    note: str | None = None
    tools: Mapping[str, str] = field(default_factory=dict)

    fpconform_cases: Sequence[Mapping[str, Sequence[str]]] = ()
    """The backend's default cases, as options of `check`. With none, `profile` applies to all."""

    fpconform_options: Mapping[str, str] = field(default_factory=dict)
    """What the backend was made from, such as a pipeline. Its reproducer gets them."""

    fpconform_files: Sequence[Path] = ()
    """The programs whose digests belong in a report, beside those of the backend's modules."""

    fpconform_for_cpu: Callable[[str], "Runner"] | None = None
    """Makes the backend for the value of --cpu."""

    fpconform_applies: Callable[..., bool] | None = None
    """Whether a route is for a case at all. It must pickle, as `Shape.applies_to` does."""

    def __call__(self, case: object, x: np.ndarray, **operands: np.ndarray) -> np.ndarray:
        return self.function(Case.of(case), x, **operands)

    @property
    def fpconform_prepare(self) -> Callable[[Calls], None] | None:
        """The function to which fpconform announces the coming calls, if the backend compiles."""
        return _prepare if self.build else None


def _prepare(calls: Calls) -> None:
    build_together(
        [
            partial(route.build, Case.of(case))
            for route, case in calls
            if isinstance(route, Runner) and route.build
        ]
    )
