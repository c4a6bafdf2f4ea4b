import pytest

from fpconform.check import annotation
from fpconform.diagnosis.causes import Diagnosis
from support import fpconform
from verdict.tensors.checking import EVERY_FAULT, PYTHON, SUITE, having


@pytest.fixture(autouse=True)
def _without_causes(monkeypatch):
    """The search for a stray bit's cause takes seconds, and changes no verdict."""
    monkeypatch.setattr(annotation, "diagnose", lambda *given: [Diagnosis()] * len(given[-1]))


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    """The JSON report of every fault, with causes. Its other forms and baseline lie beside it."""
    path = tmp_path_factory.mktemp("tensors") / "report.json"
    files = [f"--json={path}", f"--write-baseline={path.with_suffix('.toml')}"]
    files += [f"--html={path.with_suffix('.html')}", f"--junit={path.with_suffix('.xml')}"]
    fpconform("check", PYTHON, SUITE, *files, env=having(EVERY_FAULT), status=None)
    return path


@pytest.fixture(scope="session")
def baseline(report):
    return report.with_suffix(".toml")
