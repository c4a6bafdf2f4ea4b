"""`fpconform.check_backend`, which is also `fpconform check`."""

import os
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from fpconform.api.arguments import as_shard, command_line, refuse_conflicts
from fpconform.api.outputs import Outputs
from fpconform.backends.finding import Backend, WithOptions, ask_backend, backend_name
from fpconform.base.progress import progress_bar
from fpconform.base.saving import has_content, is_stream, save
from fpconform.base.workers import Pool, Workers
from fpconform.catalog.selection import Names, as_selection, as_words
from fpconform.check.cluster import Cluster
from fpconform.check.json_report.document import case_entries, json_text, read_report
from fpconform.check.results import Exit, Report
from fpconform.check.run import Check, Run
from fpconform.check.terminal import report_lines
from fpconform.harness.calling import Function
from fpconform.harness.errors import located
from fpconform.mlir.own_kernel import OwnKernel
from fpconform.vectors.sweeps import read_scales

_CHECKPOINT_SECONDS = 5
_CHECKPOINT_SHARE = 100  # Saving takes at most one part in this many of the run's time.

File = str | os.PathLike[str] | None


class CheckReport(str):
    """What `fpconform check` would print. It is true if the backend conforms.

    It is a `str` because pytest cuts any other message of an `assert` short.
    """

    exit_status: int
    _report: Report

    @classmethod
    def of(cls, report: Report) -> Self:
        text = cls("\n".join(report_lines(report)))
        text.exit_status, text._report = int(report.exit_status), report
        return text

    @cached_property
    def cases(self) -> list[dict[str, Any]]:
        """What `cases` holds in the JSON report."""
        return case_entries(self._report)

    @property
    def ok(self) -> bool:
        return self.exit_status == Exit.CONFORMS

    def __bool__(self) -> bool:
        return self.ok


def check_backend(
    backend: str | os.PathLike[str] | Function,
    *,
    suite: Names = None,
    op: Names = None,
    src: Names = None,
    src2: Names = None,
    dst: Names = None,
    profile: Names = None,
    rounding: Names = None,
    route: Names = None,
    pipeline: str | None = None,
    tool: File = None,
    kernel: File = None,
    cpu: str | None = None,
    sweep: bool = False,
    scale: Names = None,
    jobs: int | None = None,
    shard: str = "1/1",
    scheduler: str | None = None,
    resume: bool = False,
    timeout: float = 300,
    baseline: Names = None,
    write_baseline: File = None,
    json: File = None,
    junit: File = None,
    html: File = None,
    require_all: bool = False,
    note: Names = None,
    title: str | None = None,
    show: Callable[[str], object] | None = None,
) -> CheckReport:
    """Compare a backend with the model. The keywords are the options of `fpconform check`.

    `backend` is a function, which runs in this process with no time limit, or a BACKEND string,
    which runs in workers. `show` is given the report, even if the run is interrupted. Bad input
    raises `InputError`.
    """
    selection = as_selection(
        suite=suite, op=op, src=src, src2=src2, dst=dst, profile=profile, rounding=rounding
    )
    files = {"write_baseline": write_baseline, "json": json, "junit": junit, "html": html}
    paths = {name: Path(value) for name, value in files.items() if value is not None}
    outputs = Outputs(
        as_words(baseline), **paths, require_all=require_all, note=as_words(note), title=title
    )
    routes, scales = as_words(route), as_words(scale)
    given = {"pipeline": pipeline, "tool": tool, "kernel": kernel, "cpu": cpu}
    compiler = {name: str(value) for name, value in given.items() if value is not None}
    options = {
        **vars(selection),
        "route": routes,
        **compiler,
        "sweep": sweep,
        "scale": scales,
        "shard": None if shard == "1/1" else shard,
        **vars(outputs),
    }
    argument = backend_name(backend) if callable(backend) else backend
    command = command_line("check", [argument], options)
    record = outputs.start(command, (), resume=resume)
    share = as_shard(shard)
    refuse_conflicts(
        {
            **{f"--{name} goes with a compiler's backend": callable(backend) for name in compiler},
            **{
                f"--{name} has an empty value": not value.strip()
                for name, value in compiler.items()
            },
            "--scheduler has an empty value": scheduler == "",
            "--scale goes with --sweep": scales and not sweep,
            "--resume needs the --json file of the interrupted run": resume and not json,
            "-j needs 1 or more": jobs is not None and jobs < 1,
            "-j does not go with --scheduler: the cluster has its own workers": jobs and scheduler,
            "a function runs in this process; for workers, name it as FILE.py:NAME": (
                callable(backend) and (scheduler or jobs not in (None, 1))
            ),
            "a shard has only part of a sweep: pass --write-baseline to `fpconform merge`": (
                write_baseline and sweep and share.of > 1
            ),
        }
    )
    if kernel is not None:
        own_kernel = OwnKernel.read(compiler["kernel"])
        compiler["kernel"] = own_kernel.source
        selection = selection.or_else(own_kernel.own_options())
    subject = backend if callable(backend) else WithOptions(str(backend), tuple(compiler.items()))
    resumed = outputs.json if resume else None
    earlier = read_report(resumed) if resumed and has_content(resumed) else None
    check = Check(subject, selection, routes, read_scales(scales) if sweep else (), share)

    with _pool(subject, jobs or 1, scheduler, timeout) as pool:
        about = ask_backend(subject, pool)
        built_in = [about.baseline] if about.baseline else []
        known = outputs.known_faults(built_in).for_tools(about.tools)
        to_rewrite = outputs.earlier_faults().for_tools(about.tools)
        run = Run(check, about, known, record, to_rewrite)
        if earlier and earlier.backend:  # Otherwise that run never came to its backend.
            with located(f"cannot resume {outputs.json}"):
                run.resume(earlier)
            outputs.withdraw(record, (), resume=False)  # A finished run starts afresh.
        try:
            _perform(run, pool, outputs.json if sweep else None)
        finally:
            report = outputs.finish(run.report(), known, show)
    return CheckReport.of(report)


def _pool(backend: Backend, jobs: int, scheduler: str | None, timeout: float) -> Pool:
    if callable(backend):
        return Pool()
    return Cluster(scheduler, timeout) if scheduler else Workers(jobs, timeout)


def _perform(run: Run, pool: Pool, checkpoint: Path | None) -> None:
    due = time.monotonic() + _CHECKPOINT_SECONDS
    with progress_bar("Checking") as progress:
        for done, total in run.perform(pool):
            progress(done, total)
            now = time.monotonic()
            if checkpoint and now > due and done < total and not is_stream(checkpoint):
                save(checkpoint, json_text(run.report()))
                due = now + max(_CHECKPOINT_SECONDS, (time.monotonic() - now) * _CHECKPOINT_SHARE)
