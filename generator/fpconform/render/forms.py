"""What `generate` asks of each form of output."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, NamedTuple

from fpconform.base.templates import Files
from fpconform.baseline.entries import Baseline
from fpconform.catalog.selection import Selected, Selection
from fpconform.harness.errors import InputError
from fpconform.mlir.own_kernel import OwnKernel
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import OCP
from fpconform.render.manifest import members_digest
from fpconform.vectors.files import EXTENSIONS, TEXT_WRITERS, npz_members, zipped
from fpconform.vectors.table import Table
from fpconform.vectors.widths import width, width_line


@dataclass(frozen=True)
class Options:
    command: str
    """The command that makes this output again, for headers. It holds the user's own text."""

    pipeline: str
    """The value of --pipeline."""

    baseline: Baseline = field(default_factory=Baseline)
    """The known faults. In `render_case`, only those of that case."""

    not_tested: tuple[str, ...] = ()
    """What the selection leaves out, for the suite's summary."""

    tool: str = ""
    """The program that runs the pipeline, if it is not mlir-opt."""

    left_out: tuple[str, ...] = ()
    """The kinds of MLIR test that are not wanted: `fold`, `vector`."""

    kernel: OwnKernel | None = None
    kernel_name: str = ""
    """The user's function in place of the arith operation, and its file's name."""


class Rendered(NamedTuple):
    files: Files
    summary: Any = None
    """What `render_suite` needs to know of the case. It crosses processes, so keep it small."""

    digests: Mapping[str, str] = {}
    """The digests of its packed files, by path, which saves inflating them again."""


def width_of(table: Table) -> tuple[float, str]:
    """How wide the table's ranges are, and the line of a summary that says so."""
    figure = width(table.case.layout, table.calls, table.answer)
    return figure, width_line(figure) if figure else ""


def built_in_baseline(name: str) -> Path:
    path: Path = entry_points(group="fpconform.baselines")[name].load()
    return path


class Form(ABC):
    entry_points: tuple[str, ...] = ()
    """The files without which it cannot run. They are removed first and written last."""

    takes_own_baseline = True
    """Whether a baseline from `check` can apply to it."""

    def cases(self, selection: Selection) -> list[Selected]:
        """The selection, under this form's default profile."""
        return selection.cases([OCP])

    def why_left_out(self, case: Case, pipeline: str, kernel: OwnKernel | None) -> str | None:
        """Why it writes nothing for one of its cases, if it does not."""
        return None

    def baselines(self, pipeline: str) -> list[Path]:
        """The files that `--baseline builtin` stands for."""
        return []

    def validate(self, options: Options) -> None:  # noqa: B027  # Most forms have no options.
        """Raise `InputError` for options that it cannot use, before any work is done."""

    @abstractmethod
    def render_case(self, table: Table, options: Options) -> Rendered:
        """One case's files. Cases may share a file if they give it the same contents."""

    def render_suite(self, summaries: Sequence[Any], options: Options) -> Files:
        """The files that all cases have in common."""
        return {}

    def notes(self, cases: Sequence[Case], options: Options) -> Iterable[str]:
        """What the user should know about the files of these cases."""
        return ()


class NpzFiles(Form):
    def render_case(self, table: Table, options: Options) -> Rendered:
        path, members = f"vectors/{table.case.id}.npz", npz_members(table)
        return Rendered({path: zipped(members)}, digests={path: members_digest(members.items())})


@dataclass(frozen=True)
class TextFiles(Form):
    form: str

    def cases(self, selection: Selection) -> list[Selected]:
        selected = super().cases(selection)
        if self.form != "testfloat":
            return selected
        if unfit := [case for case, _ in selected if case.layout.matrices]:
            raise InputError(
                f"TestFloat has no form for the matrices of {unfit[0].id}; "
                "choose another --op or --emit"
            )
        fitting = [choice for choice in selected if not choice.case.second_source]
        if not fitting:
            raise InputError(
                f"TestFloat has no form for the sums of {selected[0].case.id}; use --emit hex"
            )
        return fitting

    def render_case(self, table: Table, options: Options) -> Rendered:
        path = f"vectors/{table.case.id}.{EXTENSIONS[self.form]}"
        return Rendered({path: TEXT_WRITERS[self.form](table)})
