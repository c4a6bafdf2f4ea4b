"""The generated pytest suite's option, its test and its summary."""

from functools import cache
from pathlib import Path
from typing import Any

import pytest

from .arrays import Bits, Rows
from .calling import Function, call_function, zeros_like_wave
from .digest import digest_table
from .errors import BackendError, DeclinedError, InputError
from .loading import MAIN_ROUTE, import_function, profiles_of, routes_of
from .replay import Answered, answer_table
from .stored import StoredCase, StoredTable, describe_wrong, read_cases

_FOLDER = Path(__file__).parent.parent
_DEFAULT_BACKEND = "ml_dtypes"


@cache
def _routes(name: str) -> dict[str, Function]:
    if name == _DEFAULT_BACKEND:
        name = f"{_FOLDER / 'ml_dtypes_backend.py'}:backend"
    try:
        return routes_of(import_function(name), name)
    except InputError as error:
        raise pytest.UsageError(f"--backend: {error}") from None


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--backend",
        default=_DEFAULT_BACKEND,
        metavar="FILE.py:NAME",
        help="the function under test, as FILE.py:NAME or MODULE:NAME (default: ml_dtypes)",
    )


def pytest_configure(config: pytest.Config) -> None:
    _routes(config.getoption("backend"))
    if not hasattr(config, "workerinput"):  # An xdist worker sees only its share of the tests.
        config.pluginmanager.register(_Summary())


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "route" in metafunc.fixturenames:
        routes = _routes(metafunc.config.getoption("backend"))
        if len(routes) > 1:
            metafunc.parametrize("route", list(routes))


@pytest.fixture
def route() -> str:
    return MAIN_ROUTE


def check_case(stored: StoredCase, route: str, request: pytest.FixtureRequest) -> None:
    """The body of each test."""
    function = _routes(request.config.getoption("backend"))[route]
    table, known = stored.table(), stored.known.get(route)
    try:
        answered = _run(function, stored, table)
    except DeclinedError as reason:
        pytest.skip(f"unsupported: {str(reason) or 'the backend declined it'}")
    except BackendError as error:
        if known and known.error:
            pytest.xfail(f"known: {known.reason}: {error}")
        if error.__cause__:
            raise  # With the backend's own traceback.
        pytest.fail(f"{stored.case.id}: the backend {error}", pytrace=False)
    if not stored.checked:
        pytest.skip("unsupported: the profile specifies none of its results")
    request.node.user_properties.append(("checked", stored.checked))

    wrong = int(answered.wrong.sum())
    problems = [describe_wrong(stored, table, answered)] if wrong else []
    if known:
        digest = digest_table(answered.got, answered.wrong, stored.layout.nans)
        if not (objection := known.objection(wrong, digest)):
            pytest.xfail(f"known: {known.reason}")
        problems.append(f"{stored.case.id}: {objection}")
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)


def _run(function: Function, stored: StoredCase, table: StoredTable) -> Answered:
    def answers(rows: Rows) -> Bits:
        operands = {name: values[rows] for name, values in table.operands.items()}
        return call_function(function, stored.case, operands, stored.layout).copy()

    call_function(
        function, stored.case, zeros_like_wave(table.operands, stored.wave), stored.layout
    )
    return answer_table(answers, table.answer, table.replay, stored.layout.nans)


class _Summary:
    """pytest exits with 0 when every test skips. A conformance run must not."""

    def __init__(self) -> None:
        self.ran = False
        self.checked = 0

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and "test_conformance.py" in report.nodeid:
            self.ran = True
            properties: dict[str, Any] = dict(report.user_properties)
            self.checked += properties.get("checked", 0)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.ran and not self.checked and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any, config: pytest.Config) -> None:
        if note := _profile_note(config.getoption("backend")):
            terminalreporter.line(note, yellow=True)
        if self.checked:
            terminalreporter.line(f"{self.checked:,} results checked")
        elif self.ran:
            terminalreporter.line("FAILED: nothing was checked", red=True)


def _profile_note(backend: str) -> str | None:
    declared = profiles_of(_routes(backend)[MAIN_ROUTE])
    if not declared or backend == _DEFAULT_BACKEND:
        return None
    held = {stored.case.profile for stored in read_cases(_FOLDER)}
    if held & {Path(name).stem for name in declared}:
        return None
    return (
        f"NOTE: the backend declares the profile {declared[0]}, but this suite holds "
        f"other answers. For its own, generate with --profile {declared[0]}"
    )
