"""Runs every function that `--emit upstream` can write on trunk, for golden/baselines.py.

Functions run together as in their files, and a file that fails is halved. Those that failed last
time run alone from the start, so a remake with little change halves nothing.
"""

import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from fpconform.baseline.entries import Baseline, Key
from fpconform.catalog.selection import Selection
from fpconform.harness.known import Known
from fpconform.mlir.lit_files import Piece, render_pieces
from fpconform.mlir.pipelines import PIPELINES
from fpconform.model.cases import Case
from fpconform.render.lit.cases import by_family, family_tests
from fpconform.render.upstream.conversions import (
    Executed,
    avx2_pieces,
    conversion_pieces,
    inexpressible,
)
from fpconform.render.upstream.suite import UpstreamTests
from fpconform.render.upstream.trunk import NOT_IMPLEMENTED, key_of

_EVERYTHING = Selection(op=("**",), rounding=("all",))
_CHECKS_VALUES = "FileCheck %s --match-full-lines"
_ERROR = re.compile(r"^# \| .*?(?:error|ERROR): (.*)", re.MULTILINE)
_PARTICULARS = re.compile(r"""'[^']*'|"[^"]*"|\S*[\d/]\S*|include-\S*""")

Failures = dict[Key, str]
"""The signature of each function or value that fails."""


def remake(
    old: Baseline, tools: str, folder: Path, paths: str = "*", selection: Selection = _EVERYTHING
) -> Baseline:
    """Runs the files whose paths match. A failure keeps its reason while it keeps its signature."""

    def failures(pieces: Sequence[Piece]) -> Failures:
        chosen = [piece for piece in pieces if fnmatchcase(piece.path, paths)]
        return _failures(chosen, old, tools, folder)

    cases = [selected.case for selected in UpstreamTests().cases(selection)]
    generic = [case for case in cases if not family_tests(case)]
    conversions = [
        (case, conversion_pieces(case, pipeline))
        for pipeline in PIPELINES.values()
        for case in generic
        if not inexpressible(case, pipeline)
    ]
    firsts = [pieces[0] for _, pieces in conversions]
    found = {
        key: entry.signature for key, entry in old.known.items() if not fnmatchcase(key.case, paths)
    }
    found |= failures([*firsts, *_family_pieces(cases)])
    known = _explained(found, old, tools)

    def is_implemented(piece: Piece) -> bool:
        return not known.get(key_of(piece), Known("")).reason.startswith(NOT_IMPLEMENTED)

    implemented = [(case, pieces) for case, pieces in conversions if is_implemented(pieces[0])]
    others = [piece for _, pieces in implemented for piece in pieces[1:]]
    found |= failures(others)

    # A failure with AVX2 is recorded only if the same value is right without AVX2.
    probes = [piece for case, _ in implemented for piece in avx2_pieces(case)]
    without = {piece.path for piece in firsts if isinstance(piece.subject, Executed)}
    wrong = {key.route for key in found if key.case in without}
    with_avx2 = failures(probes)
    found |= {key: signature for key, signature in with_avx2.items() if key.route not in wrong}
    return Baseline(_explained(found, old, tools))


def _family_pieces(cases: Sequence[Case]) -> Iterator[Piece]:
    """A family may write only some of its cases, and which depends on the selection."""
    for tests, covered in by_family(cases).items():
        for case in covered:
            yield from tests.upstream([case])
        yield from tests.upstream(covered)


def _explained(found: Failures, old: Baseline, tools: str) -> dict[Key, Known]:
    about = subprocess.check_output([Path(tools, "llc"), "--version"], text=True)
    versions = ("LLVM " + re.findall(r"LLVM version ([\d.]+)", about)[0],)
    known = {}
    for key, signature in found.items():
        entry = old.known.get(key)
        if not entry or entry.signature != signature:
            entry = Known(f"not explained yet: {signature}", error=True, signature=signature)
        known[key] = replace(entry, versions=versions)
    return known


def _failures(pieces: Sequence[Piece], old: Baseline, tools: str, folder: Path) -> Failures:
    together: dict[object, list[Piece]] = defaultdict(list)
    for key, piece in {key_of(piece): piece for piece in pieces}.items():
        together[key if key in old.known else piece.path].append(piece)

    found: Failures = {}
    failed: list[list[Piece]] = []
    groups = list(together.values())
    while groups:
        halves = []
        for group, (error, printed) in zip(groups, _run(groups, tools, folder), strict=True):
            if not error:
                found |= _wrong_values(group, printed)
            elif len(group) == 1:
                found[key_of(group[0])] = error
            else:
                failed.append(group)
                halves += [group[: len(group) // 2], group[len(group) // 2 :]]
        groups = halves
    for group in failed:
        if not any(key_of(piece) in found for piece in group):
            sys.exit(f"upstream: the functions of {group[0].path} fail only together")
    return found


def _run(groups: Sequence[list[Piece]], tools: str, folder: Path) -> Iterator[tuple[str, str]]:
    """Each file's error, if any, and the values that it printed. FileCheck would stop at one."""
    tests, results = folder / "tests", folder / "results.json"
    shutil.rmtree(tests, ignore_errors=True)
    tests.mkdir()
    shutil.copy(Path(__file__).with_name("lit.cfg"), tests)
    paths = []
    for number, group in enumerate(groups):
        ((name, content),) = render_pieces(group, "", upstream=True).items()
        text = content.decode()
        if isinstance(group[0].subject, Executed):
            text = text.replace(_CHECKS_VALUES, "tee %s.out")
        paths.append(tests / f"{number}{Path(name).suffix}")
        paths[-1].write_text(text, encoding="utf-8")
    lit = [str(Path(sys.executable).with_name("lit")), "-j1", f"-Dtools={tools}", "-o", results]
    subprocess.run([*map(str, lit), tests], check=False, stdout=subprocess.DEVNULL)

    ran = {test["name"].split()[-1]: test for test in json.loads(results.read_bytes())["tests"]}
    for group, path in zip(groups, paths, strict=True):
        test, printed = ran[path.name], Path(f"{path}.out")
        if test["code"] not in ("PASS", "FAIL"):
            sys.exit(f"upstream: {group[0].path} is {test['code']} here")
        # lli reports a format that it lacks, and then runs the program all the same.
        failed = test["code"] == "FAIL" or (printed.exists() and _ERROR.search(test["output"]))
        error = _signature(test["output"]) if failed else ""
        yield error, printed.read_text(encoding="utf-8") if printed.exists() else ""


def _signature(output: str) -> str:
    """The first error, without the names and numbers that differ between functions."""
    error = _ERROR.search(output)
    return _PARTICULARS.sub("_", error[1])[:80].strip() if error else "the command failed"


def _wrong_values(group: Sequence[Piece], printed: str) -> Failures:
    lines, found = printed.splitlines(), {}
    for piece in group:
        if isinstance(piece.subject, Executed):
            for place, value in enumerate(piece.subject.values, lines.index(piece.name) + 1):
                scalar, lane = lines[place].split()
                if scalar not in value.allowed:
                    found[key_of(piece, value)] = "wrong result"
                elif lane not in value.allowed:
                    found[key_of(piece, value)] = "wrong lane"
    return found
