"""The generated pytest suite's options, its test and its summary."""

import sys
from collections import Counter
from collections.abc import Generator
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn

import pytest

from ..calling import Function, ask_support, call_function
from ..counts import Counts
from ..errors import NO_SUCH_ROUTE, NOTHING_SPECIFIED, BackendError, DeclinedError, InputError
from ..known import (
    NEWLY_TESTED,
    NO_ENTRY_APPLIED,
    REQUIRED,
    SHAPES_LOST,
    SUPPORT_LOST,
    is_newly_tested,
)
from ..loading import MAIN_ROUTE, import_function, profiles_of, routes_of
from ..running import Answers
from ..shapes import shapes_text
from .stored import StoredCase, read_suite
from .supervisor import supervise
from .wording import wrong_lines

_TEST_MODULE = "test_conformance"
_DEFAULT_BACKEND = "ml_dtypes"
_COUNTED = (*vars(Counts()), "unsupported", "lack_shapes", "in_baseline")
_TALLY = pytest.StashKey[dict[str, Any]]()
_BAD_USAGE = 2


@cache
def _routes(name: str) -> dict[str, Function]:
    if name == _DEFAULT_BACKEND:
        name = f"{Path(__file__).parents[2] / 'ml_dtypes_backend.py'}:backend"
    try:
        return routes_of(import_function(name), name)
    except InputError as error:
        raise pytest.UsageError(f"--backend: {error}") from None


def _backend(config: pytest.Config) -> str:
    name: str = (config.getoption("backend") or [_DEFAULT_BACKEND])[0]
    return name


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--backend",
        action="append",
        metavar="FILE.py:NAME",
        help="the function under test, as FILE.py:NAME or MODULE:NAME (default: ml_dtypes)",
    )
    parser.addoption(
        "--require-all", action="store_true", help="fail a case that the backend does not support"
    )


def pytest_configure(config: pytest.Config) -> None:
    if len(named := config.getoption("backend") or ()) > 1:
        pytest.exit(f"--backend takes one value, but is given {len(named)} times", _BAD_USAGE)
    if not hasattr(config, "workerinput"):  # An xdist worker sees only its share of the tests.
        config.pluginmanager.register(_Summary(config))
    _routes(_backend(config))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, Any]:
    """Hand a test's counts to the summary, even from an xdist worker.

    As `user_properties` they would be in pytest's JUnit file, where Jenkins' schema forbids them.
    """
    report = yield
    if report.when == "call" and _TALLY in item.stash:
        report.fpconform = item.stash[_TALLY]
    return report


def pytest_collectstart() -> None:
    sys.modules.pop(_TEST_MODULE, None)  # Each suite of a run has a module of this name.


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if {"stored", "route"} <= set(metafunc.fixturenames):
        cases = read_suite(metafunc.definition.path.parent).cases
        recorded = sorted({route for stored in cases for route in stored.supported})
        routes = list(dict.fromkeys([*_routes(_backend(metafunc.config)), *recorded]))
        pairs = [(stored, route) for route in routes for stored in cases]
        names = [
            f"{route}-{stored.case.id}" if len(routes) > 1 else stored.case.id
            for stored, route in pairs
        ]
        metafunc.parametrize(("stored", "route"), pairs, ids=names)


def check_case(stored: StoredCase, route: str, request: pytest.FixtureRequest) -> None:
    """The body of each test."""
    table, plan = stored.table()
    answers, known = Answers(table), stored.known.get(route)
    tally: dict[str, Any] = {"suite": str(stored.folder)}
    tally["in_baseline"] = bool(known or route in stored.supported)
    request.node.stash[_TALLY] = tally
    try:
        backend = partial(
            call_function, _function(route, request), stored.case, layout=stored.layout
        )
        support = ask_support(backend, stored.layout, [call.operands for call in table.calls])
        answers.run(backend, support, plan, lambda: None)
    except BackendError as raised:
        answers.error = raised
    except DeclinedError as declined:
        reason = str(declined) or "the backend declined it"
        if route in stored.supported:
            pytest.fail(f"{stored.case.id}: {SUPPORT_LOST}; now: {reason}", pytrace=False)
        _unsupported(reason, request)
    error = answers.error
    if not (answers.counts.checked or error):
        _unsupported(NOTHING_SPECIFIED, request)
    tally |= vars(answers.counts)
    if answers.counts.within:
        tally["width"] = stored.width
    if answers.declined:
        tally["lack_shapes"] = 1

    problems = []
    if answers.wrong_count:
        counts = f"{answers.wrong_count:,} of {answers.counts.checked:,}"
        problems += [f"{stored.case.id}: {counts} results are wrong", *wrong_lines(answers, plan)]
    if error:
        problems.append(f"{stored.case.id}: the backend {error}")
    shapes = stored.supported.get(route, [])
    if lost := [shape for shape in answers.declined if str(shape) in shapes]:
        problems.append(f"{stored.case.id}: {SHAPES_LOST} {shapes_text(lost)}")
    elif tally["in_baseline"] and is_newly_tested(known, stored.editions, answers.wrong_rows):
        problems.append(f"{stored.case.id}: {NEWLY_TESTED}; write the baseline again")
    elif known:
        signature = error.signature if error else None
        found = (answers.wrong_count, answers.digest, signature, answers.unjudged_digest)
        if not (mismatch := known.mismatch(*found)):
            _require_shapes(answers, request)
            pytest.xfail(f"known: {known.reason}")
        problems.append(f"{stored.case.id}: {mismatch}")
    if error and error.__cause__:  # Show the backend's own traceback.
        raise BackendError("\n".join(problems)) from error.__cause__
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)
    _require_shapes(answers, request)


def _function(route: str, request: pytest.FixtureRequest) -> Function:
    if function := _routes(_backend(request.config)).get(route):
        return partial(_with_own_errors, function)
    raise DeclinedError(NO_SUCH_ROUTE)


def _with_own_errors(function: Function, /, *arguments: object, **operands: object) -> object:
    """An adapted backend raises the installed fpconform's errors, of which this suite has copies.

    They must read as they do in `check`, or its baseline would not accept them.
    """
    try:
        return function(*arguments, **operands)
    except Exception as error:
        installed = sys.modules.get("fpconform.harness.errors")
        if installed and isinstance(error, installed.BackendError):
            raise BackendError(str(error), error.signature) from None
        raise


def _require_shapes(answers: Answers, request: pytest.FixtureRequest) -> None:
    if answers.declined and request.config.getoption("require_all"):
        shapes = shapes_text(list(answers.declined))
        pytest.fail(f"{REQUIRED}: {shapes}", pytrace=False)


def _unsupported(reason: str, request: pytest.FixtureRequest) -> NoReturn:
    if request.config.getoption("require_all"):
        pytest.fail(f"{REQUIRED}: {reason}", pytrace=False)
    request.node.stash[_TALLY]["unsupported"] = 1
    pytest.skip(f"unsupported: {reason}")


class _Summary:
    """pytest exits with 0 when every test skips. A conformance run must not."""

    def __init__(self, config: pytest.Config) -> None:
        self._backend = _backend(config)
        is_the_program = list(config.invocation_params.args) == sys.argv[1:]
        self._announce = supervise(is_the_program=is_the_program)
        self._status = 0
        self._suites: set[Path] = set()
        self._counts: Counter[str] = Counter()
        self._widest = (0.0, "")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if tally := getattr(report, "fpconform", None):
            self._suites.add(Path(tally["suite"]))
            self._counts.update({name: tally.get(name, 0) for name in _COUNTED})
            self._widest = max(self._widest, tuple(tally.get("width", self._widest)))

    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """The summary counts unsupported cases, so the progress has no letter for each."""
        is_unsupported = "unsupported" in getattr(report, "fpconform", ())
        return ("skipped", "", "SKIPPED") if is_unsupported and report.skipped else None

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        unchecked = self._suites and not self._counts["checked"]
        if unchecked and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        self._status = int(session.exitstatus)

    def pytest_unconfigure(self) -> None:
        self._announce(self._status)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        counts = self._counts
        suites = [read_suite(folder) for folder in sorted(self._suites)]
        if suites:
            hint = " (the default; see --backend)" if self._backend == _DEFAULT_BACKEND else ""
            terminalreporter.line(f"Backend: {self._backend}{hint}")
        not_tested = [line for suite in suites for line in suite.not_tested]
        if counts["unsupported"]:
            not_tested.append(f"{counts['unsupported']:,} unsupported cases; -rs says why")
        if counts["lack_shapes"]:
            not_tested.append(f"declined shapes, in {counts['lack_shapes']:,} of the cases")
        for line in dict.fromkeys(not_tested):
            terminalreporter.line(f"Not tested: {line}")
        profiles = {stored.case.profile for suite in suites for stored in suite.cases}
        if note := _profile_note(self._backend, profiles):
            terminalreporter.line(note, yellow=True)
        if any(suite.has_baseline for suite in suites) and not counts["in_baseline"]:
            terminalreporter.line(NO_ENTRY_APPLIED, yellow=True)
        total = Counts(**{name: counts[name] for name in vars(Counts())})
        if total.unjudged:
            terminalreporter.line(f"{total.unjudged:,} elements unjudged under wrong scales")
        if total.checked:
            freedom = f" ({total.freedom})" if total.freedom else ""
            terminalreporter.line(f"{total.checked:,} results checked{freedom}")
            if width_line := self._widest[1]:
                terminalreporter.line(width_line)
        elif suites:
            terminalreporter.line("FAILED: nothing was checked", red=True)


def _profile_note(backend: str, held: set[str]) -> str | None:
    declared = profiles_of(_routes(backend)[MAIN_ROUTE])
    if backend == _DEFAULT_BACKEND or not (declared and held):
        return None
    # A built-in name may have a dot in it, as torch-2.7 has, so `Path.stem` would cut it.
    names = {Path(name).name.lower().removesuffix(".toml") for name in declared}
    if any(profile.lower() in names for profile in held):
        return None
    return (
        f"NOTE: the backend declares the profile {declared[0]}, but this suite holds "
        f"other answers. For its own, generate with --profile {declared[0]}"
    )
