import pytest

from support import fpconform
from verdict.tensors.checking import EVERY_FAULT, PYTHON, SUITE, having


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """The JSON report of every fault. Its other forms and its baseline lie beside it."""
    path = tmp_path_factory.mktemp("tensors") / "report.json"
    files = [f"--json={path}", f"--write-baseline={path.with_suffix('.toml')}"]
    files += [f"--html={path.with_suffix('.html')}", f"--junit={path.with_suffix('.xml')}"]
    fpconform("check", PYTHON, SUITE, *files, env=having(EVERY_FAULT), status=None)
    return path


@pytest.fixture(scope="session")
def baseline(report):
    return report.with_suffix(".toml")
