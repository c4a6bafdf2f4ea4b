"""The options and the ending that `check`, `verify` and `merge` share."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from fpconform.baseline import Baseline
    from fpconform.check.results import Report

_FILES = {
    "write-baseline": "Record the faults found. Other entries and all reasons are kept.",
    "json": "Write the report as JSON.",
    "junit": "Write the report as JUnit XML.",
    "html": "Write the report as one HTML page, with pictures.",
}


@dataclass
class Outputs:
    baseline: tuple[str, ...]
    write_baseline: Path | None
    json: Path | None
    junit: Path | None
    html: Path | None

    def validate(self) -> None:
        """Refuse bad files now, so that a long run's report is not lost at its end."""
        from fpconform.base.saving import require_writable

        paths = [path for path in (self.write_baseline, self.json, self.junit, self.html) if path]
        if len({path.resolve() for path in paths}) < len(paths):
            raise click.UsageError("two kinds of report cannot go to one file")
        for path in paths:
            require_writable(path)
        self.known_faults(())
        self._earlier_faults()

    def known_faults(self, built_in: tuple[str, ...] | None = None) -> "Baseline":
        """`built_in` holds the backend's own baseline file, and is None if there is no backend."""
        from fpconform.baseline import BUILT_IN, read_baselines

        if BUILT_IN not in self.baseline:
            return read_baselines(self.baseline)
        if built_in is None:
            raise click.UsageError(f"--baseline {BUILT_IN} needs a backend; name a file here")
        return read_baselines([*(name for name in self.baseline if name != BUILT_IN), *built_in])

    def _earlier_faults(self) -> "Baseline":
        from fpconform.baseline import read_baselines

        path = self.write_baseline
        return read_baselines([path] if path and path.is_file() and path.stat().st_size else [])

    def finish(self, report: "Report", known: "Baseline | None" = None) -> int:
        """Save and print the report. Returns the exit status."""
        from fpconform.base.saving import save
        from fpconform.baseline import baseline_text
        from fpconform.check.accept import apply_baseline, record
        from fpconform.check.json_report import json_text
        from fpconform.check.terminal import report_lines
        from fpconform.report.html.check import check_html
        from fpconform.report.junit import junit_text

        if report.unfinished is None:
            known = self.known_faults() if known is None else known
            if self.write_baseline:
                faults = record(report.results, self._earlier_faults())
                save(self.write_baseline, baseline_text(faults))
            results = [apply_baseline(result, known) for result in report.results]
            report = replace(report, results=results)
        forms = ((self.json, json_text), (self.junit, junit_text), (self.html, check_html))
        for path, text in forms:
            if path:
                save(path, text(report))
        click.echo("\n".join(report_lines(report)).encode(errors="replace"))
        return report.exit_status


def report_options(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options for baselines and report files. The command gets them as `outputs`."""

    @wraps(command)
    def with_outputs(**arguments: Any) -> int:
        outputs = Outputs(*(arguments.pop(each.name) for each in fields(Outputs)))
        outputs.validate()
        return command(outputs=outputs, **arguments)

    decorated: Callable[..., int] = with_outputs
    for name, text in reversed(_FILES.items()):
        decorated = click.option(f"--{name}", type=Path, metavar="FILE", help=text)(decorated)
    return click.option(
        "--baseline",
        multiple=True,
        metavar="FILE",
        help="Accept exactly these faults. `builtin`: the backend's own.",
    )(decorated)
