"""lit's shell tests, where what LLVM cannot do is UNSUPPORTED and a baseline may accept a fault."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

import lit.formats
from lit.LitConfig import LitConfig
from lit.Test import FAIL, PASS, UNSUPPORTED, Result, Test

from . import Json, lowering
from .known import REQUIRED, SUPPORT_LOST, holds
from .llvm import Llvm, pipeline_limit
from .results import Outcome, explanation
from .summary import note_discovered
from .verdict import against_baseline, lowering_against_baseline

# What the tools say of a valid test that they cannot compile, and the reason to give.
MISSING_PASSES = {
    r"Unknown command line argument '([^']+)'": "{tool} has no {name}",
    r"'([^']+)' does not refer to a registered pass": "{tool} has no pass {name}",
    r"no such option (\S+)": "the pass has no option {name}",
}


def word(name: str) -> str:
    """Matches a %substitution, or a tool where a command starts."""
    before = r"(?<!%)" if name.startswith("%") else r"(?:^|(?<=[|)]))\s*"
    return rf"{before}{name}(?![\w./-])"


def _source(test: Test) -> str:
    return Path(test.getSourcePath()).read_text(encoding="utf-8")


class ConformanceTest(lit.formats.ShTest):
    def __init__(
        self, root: Path, llvm: Llvm, tool: Llvm, paths: Mapping[str, str | None], require_all: bool
    ) -> None:
        """`tool` runs the pipeline. `paths` has programs and %libraries; None if missing."""
        super().__init__()
        self.root, self.llvm, self.tool, self.paths = root, llvm, tool, paths
        self.require_all = require_all
        self.versions = {"LLVM": llvm.version()}
        self.listing: Json = json.loads((root / "tests.json").read_bytes())

    def substitutions(self) -> list[tuple[str, str]]:
        quoted = {name: shlex.quote(path) for name, path in self.paths.items() if path}
        quoted["%s"] = '"%s"'  # lit would split a path with a space.
        return [
            (word(name), text if name.startswith("%") else f" {text}")
            for name, text in quoted.items()
        ]

    def getTestsForPath(self, *arguments: object) -> Iterator[Test]:  # noqa: N802, RUF100
        for test in super().getTestsForPath(*arguments):
            note_discovered(self, test)
            yield test

    def entry(self, test: Test) -> Json:
        """What the baseline says of a test on this LLVM."""
        listed = self.listing["tests"].get("/".join(test.path_in_suite), {})
        entries = listed.get("baseline", {}).items()
        applicable = (entry for only, entry in entries if not only or holds(only, self.versions))
        entry: Json = next(applicable, {})
        if "routes" not in entry:
            return entry
        routes = lowering.applicable(entry["routes"], _source(test))
        return {"routes": routes} if routes else {}

    def execute(self, test: Test, lit_config: LitConfig) -> Result:
        source = _source(test)
        listed = self.listing["tests"].get("/".join(test.path_in_suite), {})
        if source.count("\n") < listed.get("lines", 0):
            return Result(FAIL, "the test has lost lines since it was generated")
        entry = self.entry(test)
        result = self.run(test, lit_config, source, listed, entry)
        if result.code != UNSUPPORTED:
            return result
        if entry.get("supported"):
            return Result(FAIL, f"{SUPPORT_LOST}; now: {result.output}")
        if self.require_all and "// Not required:" not in source:
            return Result(FAIL, f"{REQUIRED}: {result.output}")
        return result

    def run(
        self, test: Test, lit_config: LitConfig, source: str, listed: Json, entry: Json
    ) -> Result:
        if reason := self.unsupported_reason(source):
            return Result(UNSUPPORTED, reason)
        outcome = Outcome(test, source, self.llvm)
        result = super().execute(test, lit_config)
        if result.code not in (PASS, FAIL):
            return result
        outcome.read(result)
        if not outcome.passed and (reason := self.limit(outcome)):
            return Result(UNSUPPORTED, f"{reason}\n\n{result.output}")
        if outcome.is_lowering:
            found = {} if outcome.passed else lowering.signatures(test, source)
            if found:
                result.output += lowering.entry_lines(test, found)
            return lowering_against_baseline(result, found, entry["routes"]) if entry else result
        if not outcome.passed and "case" in listed:
            result.output += explanation(outcome, listed["case"], self.listing["values"])
        return against_baseline(outcome, result, entry)

    def unsupported_reason(self, source: str) -> str | None:
        """Why a test cannot run, if that is known beforehand."""
        if stated := re.search(r"^// Cannot run: (.*)", source, re.MULTILINE):
            return stated[1]
        commands = " ".join(re.findall(r"^// RUN:(.*)", source, re.MULTILINE))
        for name, path in self.paths.items():
            if not path and re.search(word(name), commands):
                return f"this LLVM has no {name.replace('%', 'run-time library ')}"
        return None

    def limit(self, outcome: Outcome) -> str | None:
        """Why a failed test never came to a result, if a limit of the tools is the cause."""
        if outcome.crashed or outcome.totals or not outcome.is_mlir:
            return None
        tool = self.tool if outcome.runs_code else self.llvm
        parsed = tool.opt(source=outcome.module)
        if parsed.returncode:  # With no unknown name it is a damaged test, which must fail.
            return tool.unknown_name(outcome.module, parsed.stderr)
        for pattern, reason in MISSING_PASSES.items():
            if found := re.search(pattern, outcome.errors):
                return reason.format(tool=tool.name, name=found[1])
        # Such a test asserts that its operation lowers, so there a failure to do so is a fault.
        return None if outcome.is_lowering else pipeline_limit(outcome.errors)
