"""`fpconform check`."""

import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fpconform.cli.options import jobs_option, select_options, timeout_option
from fpconform.cli.reporting import Outputs, report_options

if TYPE_CHECKING:
    from fpconform.base.workers import Pool
    from fpconform.catalog.selection import Selection
    from fpconform.check.run import Run

_CHECKPOINT_SECONDS = 5
_CHECKPOINT_SHARE = 100  # Saving takes at most one part in this many of the run's time.


def _read_shard(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise click.BadParameter(f"{text!r} is not I/N with I from 1 to N")
    return int(found[1]), int(found[2])


@click.command()
@click.argument("backend")
@select_options
@click.option("--route", multiple=True, metavar="NAME", help="Only this route of the backend.")
@click.option("--sweep", is_flag=True, help="Run every input of sources of up to 32 bits.")
@click.option(
    "--scale",
    multiple=True,
    metavar="CODE|all",
    help="The E8M0 scales of a sweep.  [default: 0,127,254]",
)
@jobs_option("1")
@click.option("--shard", default="1/1", metavar="I/N", callback=_read_shard, help="Do one share.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--resume", is_flag=True, help="Continue the interrupted run in the --json file.")
@timeout_option
@report_options
def check(
    backend: str,
    selection: "Selection",
    route: tuple[str, ...],
    sweep: bool,
    scale: tuple[str, ...],
    jobs: int | None,
    shard: tuple[int, int],
    scheduler: str | None,
    resume: bool,
    timeout: float,
    outputs: Outputs,
) -> int:
    """Compare a backend with the model.

    BACKEND is a name from `fpconform list backends`, FILE.py:FUNCTION, MODULE:FUNCTION, a shared
    library, or exec:COMMAND.
    """
    from fpconform.base.toml_file import located
    from fpconform.base.workers import Workers
    from fpconform.check.cluster import Cluster
    from fpconform.check.json_report import read_report
    from fpconform.check.results import Shard
    from fpconform.check.run import Request, Run, ask_backend
    from fpconform.vectors.sweeps import read_scales

    conflicts = {
        "--scale goes with --sweep": scale and not sweep,
        "--resume needs the --json file of the interrupted run": resume and not outputs.json,
        "-j does not go with --scheduler: the cluster has its own workers": jobs and scheduler,
        "a shard has only part of a sweep: pass --write-baseline to `fpconform merge`": (
            outputs.write_baseline and sweep and shard[1] > 1
        ),
    }
    for message, found in conflicts.items():
        if found:
            raise click.UsageError(message)
    request = Request(backend, selection, route, read_scales(scale) if sweep else (), Shard(*shard))

    with Cluster(scheduler, timeout) if scheduler else Workers(jobs or 1, timeout) as pool:
        about = ask_backend(backend, pool)
        known = outputs.known_faults((about.baseline,) if about.baseline else ())
        run = Run(request, about, known)
        if resume and outputs.json and outputs.json.exists():
            earlier = read_report(outputs.json)
            with located(f"cannot resume {outputs.json}"):
                run.resume(earlier)
        try:
            _perform(run, pool, outputs.json if sweep else None)
        except BaseException:
            outputs.finish(run.report(), known)
            raise
    return outputs.finish(run.report(), known)


def _perform(run: "Run", pool: "Pool", checkpoint: Path | None) -> None:
    from fpconform.base.progress import progress_bar
    from fpconform.base.saving import save
    from fpconform.check.json_report import json_text

    due = time.monotonic() + _CHECKPOINT_SECONDS
    with progress_bar("Checking") as progress:
        for done, total in run.perform(pool):
            progress(done, total)
            now = time.monotonic()
            if checkpoint and now > due and done < total and not checkpoint.is_symlink():
                save(checkpoint, json_text(run.report()))
                due = now + max(_CHECKPOINT_SECONDS, (time.monotonic() - now) * _CHECKPOINT_SHARE)
