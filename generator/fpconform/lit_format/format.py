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
from .llvm import UNCHANGED, Llvm, pipeline_limit
from .results import Outcome, explanation
from .routes import combined, outcomes_by_route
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

    def listed(self, test: Test) -> Json:
        """What tests.json says of a test."""
        listed: Json = self.listing["tests"].get("/".join(test.path_in_suite), {})
        return listed

    def entry(self, test: Test) -> Json:
        """What the baseline says of a test on this LLVM."""
        entries = self.listed(test).get("baseline", {}).items()
        applicable = (entry for only, entry in entries if not only or holds(only, self.versions))
        entry: Json = next(applicable, {})
        if "routes" not in entry:
            return entry
        routes = lowering.applicable(entry["routes"], _source(test))
        return {"routes": routes} if routes else {}

    def execute(self, test: Test, lit_config: LitConfig) -> Result:
        source = _source(test)
        listed = self.listed(test)
        if source.count("\n") < listed.get("lines", 0):
            return Result(FAIL, "the test has lost lines since it was generated")
        entry, case = self.entry(test), listed.get("case", {})

        def attempt(function: str = "every_route") -> Outcome:
            outcome = Outcome(test, source, self.llvm)
            shell = lit.formats.ShTest(extra_substitutions=[("%entry", function)])
            outcome.read(shell.execute(test, lit_config))
            return outcome

        if reason := self.unsupported_reason(source, case):
            entries = entry.get("by_route", {"": entry}).values()
            supported = any(own.get("supported") for own in entries)
            result = self.required(Result(UNSUPPORTED, reason), source, supported=supported)
        elif "routes" in listed:
            entries = entry.get("by_route", {})
            outcomes = outcomes_by_route(attempt, listed["routes"])
            result = combined(
                {
                    route: self.verdict(test, outcome, case, entries.get(route, {}), route)
                    for route, outcome in outcomes.items()
                }
            )
        else:
            result = self.verdict(test, attempt(), case, entry)
        if result.code == FAIL and (command := self.check_command(test, source, case)):
            result.output += f"\nTo diagnose it: {command}\n"
        return result

    def verdict(
        self, test: Test, outcome: Outcome, case: Json, entry: Json, route: str = ""
    ) -> Result:
        result = Result(PASS if outcome.passed else FAIL, outcome.output)
        if outcome.code not in (PASS, FAIL):
            result.code = outcome.code
        elif not outcome.passed and (reason := self.limit(outcome, case)):
            result = Result(UNSUPPORTED, f"{reason}\n\n{result.output}")
        elif outcome.is_lowering:
            found = {} if outcome.passed else lowering.signatures(test, outcome.source)
            if found:
                result.output += lowering.entry_lines(test, found)
            if entry:
                result = lowering_against_baseline(result, found, entry["routes"])
        else:
            if not outcome.passed and case:
                result.output += explanation(outcome, case, self.listing["values"], route)
            result = against_baseline(outcome, result, entry)
        return self.required(result, outcome.source, supported=bool(entry.get("supported")))

    def required(self, result: Result, source: str, *, supported: bool) -> Result:
        """A failure in place of an unsupported result, where that was asked for."""
        if result.code != UNSUPPORTED:
            return result
        if supported:
            return Result(FAIL, f"{SUPPORT_LOST}; now: {result.output}")
        if self.require_all and "// Not required:" not in source:
            return Result(FAIL, f"{REQUIRED}: {result.output}")
        return result

    def check_command(self, test: Test, source: str, case: Json) -> str | None:
        """The command that runs the test's cases, and names the causes of their failures."""
        if case:
            folds = test.path_in_suite[0] == "fold"
            command = "fpconform check mlir-fold" if folds else self.listing["check"]
            return f"{command} {case['check']}"
        stated = re.search(r"^// Diagnose with: (.*)", source, re.MULTILINE)
        return stated[1] if stated else None

    def unsupported_reason(self, source: str, case: Json) -> str | None:
        """Why a test cannot run, if that is known beforehand."""
        if stated := re.search(r"^// Cannot run: (.*)", source, re.MULTILINE):
            return stated[1]
        commands = " ".join(re.findall(r"^// RUN:(.*)", source, re.MULTILINE))
        for name, path in self.paths.items():
            if not path and re.search(word(name), commands):
                return f"this LLVM has no {name.replace('%', 'run-time library ')}"
        if "kernel" in case and self.tool.leaves_alone(case["kernel"], self.passes()):
            return UNCHANGED
        return None

    def passes(self) -> list[str]:
        options = self.tool.expand_options()
        return [
            argument.replace("%arith_expand_options", options)
            for argument in self.listing["passes"]
        ]

    def limit(self, outcome: Outcome, case: Json) -> str | None:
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
        if outcome.kind == "fold" and case.get("may_stay"):
            results = [got for got, _ in outcome.wrong_folds.values()]
            if set(results) == {None}:
                return f"the folder leaves the operation alone on {len(results)} of the vectors"
        # Such a test asserts that its operation lowers, so there a failure to do so is a fault.
        return None if outcome.is_lowering else pipeline_limit(outcome.errors)
