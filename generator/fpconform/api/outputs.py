"""The start and the end that `check`, `verify` and `merge` share: baselines and report files."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from fpconform.base.decoding import decode_text
from fpconform.base.saving import OutputFile, has_content, require_outputs, save
from fpconform.baseline.comments import with_comments_of
from fpconform.baseline.entries import BUILT_IN, Baseline
from fpconform.baseline.reading import read_baselines
from fpconform.baseline.writing import baseline_text
from fpconform.check.accept import judged, record
from fpconform.check.json_report.document import json_text, read_report
from fpconform.check.results import Report, RunRecord
from fpconform.check.terminal import report_lines
from fpconform.harness.errors import InputError


class _Form(NamedTuple):
    kind: str
    start: bytes
    text: Callable[[Report], str]


def _junit_text(report: Report) -> str:
    from fpconform.report.junit import junit_text  # Most runs need not wait for this import.

    return junit_text(report)


def _html_text(report: Report) -> str:
    from fpconform.report.html.check import check_html  # Nor for this one.

    return check_html(report)


_FORMS = {
    "json": _Form("a JSON report", rb'\s*\{\s*"schema": ?\d+,\s*"backend":', json_text),
    "junit": _Form("a JUnit report", rb'<\?xml .*<testsuite name="fpconform ', _junit_text),
    "html": _Form("an HTML report", rb"<!doctype html>.*<title>.*: fpconform report<", _html_text),
}
_ANY_START = rb""  # A baseline is read before it is rewritten, which refuses any other file.


@dataclass(frozen=True)
class Outputs:
    baseline: Sequence[str] = ()
    write_baseline: Path | None = None
    json: Path | None = None
    junit: Path | None = None
    html: Path | None = None
    require_all: bool = False
    note: Sequence[str] = ()
    title: str | None = None

    def start(
        self, command: str, inputs: Sequence[str | Path], *, resume: bool = False
    ) -> RunRecord:
        """Withdraw an earlier run's reports, and refuse bad files. Call it before any refusal."""
        run = RunRecord.starting(command, self.note, require_all=self.require_all)
        run = replace(run, title=self.title or "")
        self.withdraw(run, inputs, resume=resume)
        written = [OutputFile(path, form.kind, form.start) for path, form in self._reports()]
        if self.write_baseline:
            written.append(OutputFile(self.write_baseline, "a baseline", _ANY_START))
        require_outputs(written, inputs)
        # Both are read now only to refuse a file that is no baseline.
        self.earlier_faults()
        self.known_faults(())
        return run

    def withdraw(self, run: RunRecord, inputs: Sequence[str | Path], *, resume: bool) -> None:
        """Leave no earlier report to be taken for this run's. The one to resume from stays."""
        unfinished = Report("", [], unfinished=[], run=run)
        for path, form in self._reports():
            if not (path == self.json and (resume or _is_resumable(path))):
                OutputFile(path, form.kind, form.start).withdraw(inputs, form.text(unfinished))

    def known_faults(self, built_in: Sequence[str] | None = None) -> Baseline:
        """Read --baseline. `built_in` is what `builtin` stands for; None if there is no backend."""
        if BUILT_IN not in self.baseline:
            return read_baselines(self.baseline)
        if built_in is None:
            raise InputError(f"--baseline {BUILT_IN} needs a backend; name a file here")
        return read_baselines([*(name for name in self.baseline if name != BUILT_IN), *built_in])

    def finish(
        self, found: Report, known: Baseline, show: Callable[[str], object] | None
    ) -> Report:
        """Give the verdict. The text is shown and each file is written, even if another fails."""
        report = found
        with ExitStack() as afterwards:
            if found.unfinished is None:
                report = judged(found, known, require_all=self.require_all)
                afterwards.callback(self._write_baseline, found)
            if show:
                afterwards.callback(show, "\n".join(report_lines(report)))
            for path, form in self._reports():
                afterwards.callback(_save_report, path, form, report)
        return report

    def _reports(self) -> list[tuple[Path, _Form]]:
        return [(path, form) for name, form in _FORMS.items() if (path := getattr(self, name))]

    def earlier_faults(self) -> Baseline:
        """What the file of --write-baseline holds now."""
        path = self.write_baseline
        return read_baselines([path] if path and has_content(path) else [])

    def _write_baseline(self, report: Report) -> None:
        if self.write_baseline and report.counts.checked:
            faults = record(report.results, self.earlier_faults(), report.run.tools)
            _save_baseline(self.write_baseline, baseline_text(faults))


def _save_baseline(path: Path, text: str) -> None:
    if has_content(path):
        text = with_comments_of(decode_text(path.read_bytes(), "strict"), text)
    save(path, text)


def _save_report(path: Path, form: _Form, report: Report) -> None:
    save(path, form.text(report))


def _is_resumable(path: Path) -> bool:
    try:
        return has_content(path) and bool(read_report(path).unfinished)
    except (InputError, OSError):
        return False
