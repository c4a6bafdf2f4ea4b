"""What a family gives the rest of fpconform. Each folder here exports a `Family`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from fpconform.base.templates import Files, render
from fpconform.diagnosis.causes import Diagnoser
from fpconform.harness.arrays import Bits, Mask, Operands
from fpconform.mlir.arith import Arith
from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case, Operation
from fpconform.model.conversion import Conversion
from fpconform.model.exact import Exact
from fpconform.model.formats import Format
from fpconform.model.policy.declaration import FamilySwitches
from fpconform.model.profiles.profile import Profile
from fpconform.vectors.coverage import Coverage

Inputs = Callable[[Case, Coverage], Operands | list[Operands]]
"""Chooses a table's inputs: its rows, or the matrices of each of its calls."""

Retrace = Callable[
    [Case, Operands, Bits, Callable[[Case, Operands], Bits]], Iterable[tuple[str, Mask]]
]
"""`retrace(case, operands, got, call)` explains wrong rows by calling the backend on other cases.

The function gives causes, each with the rows that have it.
"""


class SwitchProbe(NamedTuple):
    """A call whose answers reveal some switches. Their defaults leave those answers open."""

    case: Case
    operands: Operands
    switches: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class LitTests:
    """Tests of a compiler's lowering for the family's hardware. They hold no vectors."""

    covers: Callable[[Case], bool]
    """Whether a case gets these tests, in place of one that runs on the CPU."""

    companions: Callable[[Case], Iterable[Case]] = lambda case: ()
    """The covered cases that a generic case brings along when no profile is named."""

    pieces: Callable[[Sequence[Case]], Iterable[Piece]]
    """The tests of the covered cases."""

    upstream: Callable[[Sequence[Case]], Iterable[Piece]]
    """The tests of the covered cases, written for llvm-project's own lit configuration."""

    config: str
    """The template that ends lit.cfg.py."""


@dataclass(frozen=True, kw_only=True)
class ExecutedTests:
    """Lit tests that run the family's tables on the CPU, through the user's pipeline."""

    inexpressible: Callable[[Case], str | None]
    """Why MLIR cannot express a case, or None if it can."""

    template: str

    context: Callable[[Case], Mapping[str, Any]]
    """The template's variables, besides those that all `execute` templates share."""


@dataclass(frozen=True, kw_only=True)
class DeviceBackend:
    """A backend for the C suite that runs the family's operations on its hardware."""

    templates: tuple[str, ...]
    """The templates of the backend's files, which hold every instruction, whatever is selected."""

    context: Callable[[], Mapping[str, Any]]
    """The templates' variables."""

    usage: str
    """The backend's line in the Makefile's header."""

    rules: str
    """The template that ends the Makefile."""

    def sources(self, command: str) -> Files:
        context = {**self.context(), "command": command}
        return {f"c/{PurePosixPath(name).name}": render(name, **context) for name in self.templates}


@dataclass(frozen=True, eq=False)
class Edge:
    """One row of an audit: the answer to `operands`, which of `rules` holds, or a threshold."""

    name: str

    case: Case
    """The case to run. Each column of the audit puts its own profile in it."""

    operands: Operands | None = None

    rules: Mapping[str, Operation] = field(default_factory=dict)
    """The operations that a backend may be found to follow, by name. One is the case's."""

    source: str = ""
    """What decides the answer, if it is the same under every profile."""

    optional: bool = False
    """Whether its row is shown only if some backend answers it."""


@dataclass(frozen=True, kw_only=True)
class Accumulator:
    """What a product's answers show of its accumulator. Its fields are keys of an audit's JSON.

    The first five fields are None unless a model is `confirmed`. So is any field in `untold`.
    """

    fraction_bits: int | str | None = None
    result_bits: int | None = None
    group: int | str | None = None
    rounding: str | None = None

    promotion: int | None = None
    """The number of terms after which the sum is added to an f32 and restarts. None: never."""

    operation: str
    """The product that was probed."""

    confirmed: bool
    """Whether a model of the accumulator gave every answer, to the probes and to fresh rows."""

    summary: str

    untold: dict[str, list[int | str]] = field(default_factory=dict)
    """The fields on which the models that fit disagree, each with the candidate values."""

    measured: dict[str, int | str | None] = field(default_factory=dict)
    """What the first probes suggested, if no model fits."""

    equals: tuple[str, ...] = ()
    """The built-in profiles whose step fits."""

    switches: dict[str, int | str] = field(default_factory=dict)
    """The confirmed switches, as a profile file holds them."""

    overrides: dict[str, dict[str, int | str]] = field(default_factory=dict)
    """Looser switches for the result formats that may have another accumulator, by name."""


@dataclass(frozen=True, kw_only=True)
class AccumulatorProbes:
    """Finds how a backend adds up the family's products, for `audit --op`."""

    operations: tuple[str, ...]
    """The names that `--op` takes."""

    cases: Callable[[str, Format | None], Sequence[Case]]
    """For an operation and an optional element format, the cases to probe, best first."""

    identify: Callable[[Case, Callable[[Operands], Bits]], Accumulator]
    """Probes a case through a function that gives the backend's answers."""


@dataclass(frozen=True, kw_only=True)
class Family:
    """Operations and their inputs. Other parts are optional, and commands say if one is absent."""

    heading: str = "other"
    """The word under which `list ops` groups its operations. Several families may share one."""

    operations: tuple[Operation, ...]
    inputs: Inputs

    later_inputs: tuple[Inputs, ...] = ()
    """What each later release appended, since released rows never change. One may give `[]`."""

    switches: type[FamilySwitches] | None = None

    switch_probes: Callable[[Format], Iterable[SwitchProbe]] = lambda narrow: ()
    """The probes from which `audit` infers the family's switches in a narrow format."""

    profiles: tuple[Profile, ...] = ()

    absent_profiles: Mapping[str, str] = field(default_factory=dict)
    """Names that users may take for profiles, each with the reason that it is none."""

    diagnose: Diagnoser | None = None
    retrace: Retrace | None = None

    edges: Callable[[Format], Iterable[Edge]] = lambda narrow: ()
    """The family's rows in the audit of a narrow format."""

    accumulator: AccumulatorProbes | None = None

    explain: Callable[[Case, Operands], Iterable[tuple[str, str]]] | None = None
    """Labelled lines on how one call's results follow, if they are no plain conversion."""

    exact_result: Callable[[Case, Operands], tuple[Conversion, Exact] | None] = lambda *call: None
    """For `explain`: the value that a call rounds, and the conversion that rounds it."""

    kernel: Arith | None = None
    lit: LitTests | ExecutedTests | None = None
    device: DeviceBackend | None = None
