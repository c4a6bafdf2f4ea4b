"""`fpconform generate`: builds each selected table once and hands it to each form."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from fpconform.base.plurals import counted
from fpconform.base.progress import Progress
from fpconform.base.workers import Lost, Workers
from fpconform.baseline.entries import BUILT_IN
from fpconform.baseline.reading import read_baselines
from fpconform.catalog.left_out import left_out
from fpconform.catalog.registry import build_table
from fpconform.catalog.selection import Selected, Selection
from fpconform.harness.errors import InputError, first_few, proper_spelling
from fpconform.mlir.own_kernel import OwnKernel
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import OCP
from fpconform.render.c.suite import CSuite
from fpconform.render.forms import Form, NpzFiles, Options, Rendered, TextFiles
from fpconform.render.lit.suite import MlirSuite
from fpconform.render.manifest import MANIFEST, file_digest, manifest_bytes
from fpconform.render.output import drift, install, stage, staging_area
from fpconform.render.pytest_suite import PytestSuite
from fpconform.render.upstream.suite import UpstreamTests
from fpconform.vectors.files import TEXT_WRITERS

FORMS: dict[str, Form] = {
    "npz": NpzFiles(),
    **{form: TextFiles(form) for form in TEXT_WRITERS},
    "pytest": PytestSuite(),
    "mlir": MlirSuite(),
    "c": CSuite(),
    "upstream": UpstreamTests(),
}
_COMPILER_FORMS = {"mlir", "upstream"}
DEFAULT_FORMS = ("npz", "pytest", "mlir", "c")
DEFAULT_PIPELINE = "apfloat"

_BATCHES_PER_WORKER = 16
_LARGEST_BATCH = 16
_MOST_OPERATIONS_NAMED = 6


@dataclass(frozen=True)
class Generation:
    """A request to `generate`. Its fields are the command's options."""

    selection: Selection
    emit: Sequence[str] = ()
    pipeline: str = DEFAULT_PIPELINE
    baseline: Sequence[str] = ()
    tool: str | None = None
    no_fold: bool = False
    no_vector: bool = False
    kernel: str | None = None

    @property
    def left_out(self) -> tuple[str, ...]:
        switches = {"fold": self.no_fold, "vector": self.no_vector}
        return tuple(kind for kind, is_set in switches.items() if is_set)

    @property
    def forms(self) -> list[str]:
        names = ",".join(self.emit or DEFAULT_FORMS).split(",")
        wanted = [proper_spelling("form", name, FORMS) for name in names if name.strip()]
        if not wanted:
            raise InputError(f"--emit names no form; choose from {', '.join(FORMS)}")
        return [name for name in FORMS if name in wanted]

    @property
    def command(self) -> str:
        words = ["fpconform", "generate", *self.selection.arguments()]
        if self.forms != list(DEFAULT_FORMS):
            words += ["--emit", ",".join(self.forms)]
        if self.pipeline != DEFAULT_PIPELINE:
            words.append(f"--pipeline={self.pipeline}")
        if self.tool:
            words.append(f"--tool={self.tool}")
        if self.kernel:
            words.append(f"--kernel={Path(self.kernel).name}")
        words += [f"--no-{kind}" for kind in self.left_out]
        words += [f"--baseline={Path(name).name}" for name in self.baseline]
        return shlex.join([*words, "-o", "DIR"])

    @property
    def _own_baselines(self) -> list[str]:
        return [name for name in self.baseline if name != BUILT_IN]

    @cached_property
    def options(self) -> dict[str, Options]:
        """The options of each form. A built-in baseline applies only to the form that has it."""
        named = self._own_baselines
        if named and not any(FORMS[form].takes_own_baseline for form in self.forms):
            raise InputError(
                f"the form {self.forms[0]} cannot use {named[0]}, since its tests hold other "
                f"inputs than `check`; it takes only `--baseline {BUILT_IN}`"
            )
        built_in = {
            form: FORMS[form].baselines(self.pipeline) if BUILT_IN in self.baseline else []
            for form in self.forms
        }
        if BUILT_IN in self.baseline and not any(built_in.values()):
            raise InputError(
                f"only MLIR tests have a {BUILT_IN} baseline; "
                "write one with `fpconform check BACKEND --write-baseline FILE`"
            )
        return {
            form: Options(
                self.command,
                self.pipeline,
                read_baselines([*named, *files] if FORMS[form].takes_own_baseline else files),
                self.not_tested,
                self.tool or "",
                self.left_out,
                self.own_kernel,
                Path(self.kernel or "").name,
            )
            for form, files in built_in.items()
        }

    @cached_property
    def not_tested(self) -> tuple[str, ...]:
        cases = [case for form in self.forms for case, _ in self.cases[form]]
        return *self.selection.selected_nothing(cases), *left_out(cases)

    def lacking_forms(self) -> Iterator[str]:
        """A line for each form that has nothing for some operation that --op selects."""
        selected = self.selection.cases([OCP]) if self.selection.op else []
        names = dict.fromkeys(case.operation.name for case, _ in selected)
        for form, cases in self.cases.items():
            written = {case.operation.name for case, _ in cases}
            if lacking := [name for name in names if name not in written]:
                yield f"the form {form} has no test of {first_few(lacking, _MOST_OPERATIONS_NAMED)}"

    def notes(self) -> Iterator[str]:
        """What each form left out, and what else it has to say."""
        yield from self.cases_left_out()
        for name, selected in self.cases.items():
            form = FORMS[name]
            if self._own_baselines and not form.takes_own_baseline:
                yield f"{name}: it takes only `--baseline {BUILT_IN}`, and not your own"
            notes = form.notes([case for case, _ in selected], self.options[name])
            yield from (f"{name}: {note}" for note in notes)

    def cases_left_out(self) -> Iterator[str]:
        for form, offered in self._offered.items():
            for reason, count in Counter(reason for _, reason in offered if reason).items():
                yield f"{form}: left out {counted(count, 'case')}: {reason}"

    @cached_property
    def cases(self) -> dict[str, list[Selected]]:
        return {
            form: [selected for selected, reason in offered if not reason]
            for form, offered in self._offered.items()
        }

    @cached_property
    def _offered(self) -> dict[str, list[tuple[Selected, str | None]]]:
        """Each form's cases, with the reason for any that it leaves out."""
        kernel = self.own_kernel
        selection = self.selection.or_else(kernel.own_options()) if kernel else self.selection
        return {
            form: [
                (selected, FORMS[form].why_left_out(selected.case, self.pipeline, kernel))
                for selected in FORMS[form].cases(selection)
            ]
            for form in self.forms
        }

    @cached_property
    def own_kernel(self) -> OwnKernel | None:
        if self.kernel and not _COMPILER_FORMS.intersection(self.forms):
            raise InputError("--kernel goes with --emit mlir or upstream")
        return OwnKernel.read(self.kernel) if self.kernel else None


class Generated(NamedTuple):
    selected: list[Case]
    files: int
    set_aside: list[Path]


class _Job(NamedTuple):
    selected: Selected
    forms: dict[str, Options]
    staging: Path | None


class _Done(NamedTuple):
    entry: dict[str, Any]
    digests: dict[str, str]
    summaries: dict[str, Any]


def generate(request: Generation, folder: Path, workers: int, progress: Progress) -> Generated:
    plan = _plan(request)
    with staging_area(folder) as staging:
        files = _render(request, plan, staging, workers, progress)
        written = len(files)
        del files[MANIFEST]  # `install` moves it in last.
        entry_points = [name for form in FORMS.values() for name in form.entry_points]
        cases = [case for case, _ in plan]
        return Generated(cases, written, install(folder, files, entry_points))


def find_drift(request: Generation, folder: Path, workers: int, progress: Progress) -> list[str]:
    """What `generate` would change in `folder`. Writes nothing."""
    return drift(folder, _render(request, _plan(request), None, workers, progress))


def _plan(request: Generation) -> dict[Selected, list[str]]:
    """The forms of each case. Forms differ in their default profiles, and so in their cases."""
    plan: dict[Selected, list[str]] = {}
    for name in request.forms:
        FORMS[name].validate(request.options[name])
        for selected in request.cases[name]:
            plan.setdefault(selected, []).append(name)
    if not plan:
        why = "".join(f" ({line})" for line in request.cases_left_out())
        raise InputError(
            f"the selection has no MLIR test in the forms asked for{why}; "
            "choose another --op or --emit"
        )
    return plan


def _render(
    request: Generation,
    plan: dict[Selected, list[str]],
    staging: Path | None,
    workers: int,
    progress: Progress,
) -> dict[str, str]:
    """Render everything, into `staging` if there is one. Returns the files' digests."""
    options = request.options
    jobs = [
        _Job(selected, {name: _options_for(selected, options[name]) for name in forms}, staging)
        for selected, forms in plan.items()
    ]
    results = _run(jobs, workers, progress)
    digests = {name: digest for done in results for name, digest in done.digests.items()}
    for name in request.forms:
        summaries = [done.summaries[name] for done in results if name in done.summaries]
        digests |= _keep(Rendered(FORMS[name].render_suite(summaries, options[name])), staging)
    cases: dict[str, list[dict[str, Any]]] = {"cases": []}
    has_others = bool(set(request.forms) - _COMPILER_FORMS)
    for done in results:
        # The compilers' forms have another default profile, so their own cases are listed apart.
        apart = has_others and done.summaries.keys() <= _COMPILER_FORMS
        cases.setdefault("mlir_cases" if apart else "cases", []).append(done.entry)
    manifest = manifest_bytes(request.command, cases, digests)
    return digests | _keep(Rendered({MANIFEST: manifest}), staging)


def _run(jobs: Sequence[_Job], workers: int, progress: Progress) -> list[_Done]:
    """Neighbouring cases go to a worker together, since they share profiles, inputs and files."""
    size = min(len(jobs) // (workers * _BATCHES_PER_WORKER) + 1, _LARGEST_BATCH)
    batches = [jobs[start : start + size] for start in range(0, len(jobs), size)]
    finished: dict[int, list[_Done]] = {}
    with Workers(workers) as pool:
        for number, done in pool.run(_render_cases, batches):
            if isinstance(done, Lost):
                cases = first_few([job.selected.case.id for job in batches[number]], 1)
                raise InputError(f"the worker for {cases} {done.reason}")
            finished[number] = done
            progress(sum(map(len, finished.values())), len(jobs))
    return [done for number in sorted(finished) for done in finished[number]]


def _options_for(selected: Selected, options: Options) -> Options:
    return replace(options, baseline=options.baseline.of_case(selected.case.id))


def _render_cases(jobs: Sequence[_Job]) -> list[_Done]:
    return [_render_case(job) for job in jobs]


def _render_case(job: _Job) -> _Done:
    table = build_table(*job.selected)
    done = _Done(table.describe(), {}, {})
    for name, options in job.forms.items():
        rendered = FORMS[name].render_case(table, options)
        done.summaries[name] = rendered.summary
        done.digests.update(_keep(rendered, job.staging))
    return done


def _keep(rendered: Rendered, staging: Path | None) -> dict[str, str]:
    files, _, known = rendered
    if staging:
        for name, content in files.items():
            stage(staging, name, content)
    return {name: known.get(name) or file_digest(name, files[name]) for name in files}
