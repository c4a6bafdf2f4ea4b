"""Withdraws an earlier run's reports when click refuses the command line that names them."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from fpconform.api.arguments import command_line
from fpconform.api.auditing import report_files
from fpconform.api.outputs import Outputs
from fpconform.check.results import RunRecord

_OPTIONS = ("json", "junit", "html")


def withdraw_reports(command: str, words: Sequence[str]) -> None:
    """`words` follow the command's name. Any of them but a report's name may be an input."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for option in _OPTIONS:
        parser.add_argument(f"--{option}", nargs="?", action="append", default=[])
    named, others = parser.parse_known_args(words)
    for option in _OPTIONS:
        for name in filter(None, getattr(named, option)):
            paths: dict[str, Path | None] = dict.fromkeys(_OPTIONS)
            paths[option] = Path(name)
            if command == "audit":
                for file in report_files(paths["json"], paths["html"]):
                    file.withdraw(others)
            elif command in ("check", "verify", "merge"):
                run = RunRecord.starting(command_line(command, words, {}), (), require_all=False)
                outputs = Outputs(json=paths["json"], junit=paths["junit"], html=paths["html"])
                outputs.withdraw(run, others, resume="--resume" in others)
