"""The baselines and report files that `check`, `verify` and `merge` share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fpconform.base.saving import require_report_files, save
from fpconform.baseline import BUILT_IN, Baseline, baseline_text, read_baselines
from fpconform.check.accept import apply_baseline, record
from fpconform.check.json_report import json_text
from fpconform.check.results import Report
from fpconform.harness.errors import InputError
from fpconform.report.html.check import check_html
from fpconform.report.junit import junit_text


@dataclass(frozen=True)
class Outputs:
    baseline: Sequence[str] = ()
    write_baseline: Path | None = None
    json: Path | None = None
    junit: Path | None = None
    html: Path | None = None

    def __post_init__(self) -> None:
        """Refuse bad files now, so that a long run's report is not lost at its end."""
        require_report_files(self.write_baseline, self.json, self.junit, self.html)
        self.known_faults(())
        self._earlier_faults()

    def known_faults(self, built_in: Sequence[str] | None = None) -> Baseline:
        """`built_in` holds the backend's own baseline file, and is None if there is no backend."""
        if BUILT_IN not in self.baseline:
            return read_baselines(self.baseline)
        if built_in is None:
            raise InputError(f"--baseline {BUILT_IN} needs a backend; name a file here")
        return read_baselines([*(name for name in self.baseline if name != BUILT_IN), *built_in])

    def _earlier_faults(self) -> Baseline:
        path = self.write_baseline
        return read_baselines([path] if path and path.is_file() and path.stat().st_size else [])

    def finish(self, report: Report, known: Baseline) -> Report:
        """Apply the baseline, and save the files."""
        if report.unfinished is None:
            if self.write_baseline:
                faults = record(report.results, self._earlier_faults())
                save(self.write_baseline, baseline_text(faults))
            report = replace(
                report, results=[apply_baseline(each, known) for each in report.results]
            )
        forms = ((self.json, json_text), (self.junit, junit_text), (self.html, check_html))
        for path, text in forms:
            if path:
                save(path, text(report))
        return report
