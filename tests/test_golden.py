import runpy

import pytest

from support import ROOT

GOLDEN = ROOT / "golden"


@pytest.mark.slow
def test_golden_is_current():
    wanted = runpy.run_path(str(GOLDEN / "update.py"))["contents"]()
    paths = [path for path in GOLDEN.rglob("*.csv") if path.parent.name != "release"]
    found = {path.relative_to(GOLDEN).as_posix(): path.read_text() for path in paths}
    changed = sorted(name for name in wanted | found if wanted.get(name) != found.get(name))
    assert not changed, "answers or inputs changed: run `make golden` and review the difference"
    assert sum(map(len, found.values())) < 3_000_000
