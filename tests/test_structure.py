"""Rules of the source's layout that import-linter cannot state."""

import re
from collections import Counter

from support import ROOT

MOST_MODULES = 20
SOURCES = [*ROOT.glob("generator/**/*.py"), *ROOT.glob("runners/**/*.py")]


def test_no_folder_has_too_many_modules():
    counts = Counter(path.parent for path in SOURCES)
    assert ROOT / "generator/fpconform/model" in counts
    assert {folder: count for folder, count in counts.items() if count > MOST_MODULES} == {}


def test_no_regular_expression_has_a_possessive_group():
    """Python before 3.11.5 mismatches them, and only a test run on one would show it."""
    assert [path for path in SOURCES if re.search(r"\)[*+?]\+", path.read_text())] == []


def test_the_core_loads_no_conversion_library():
    """Any of them may be the backend under test, and each takes long to load."""
    imports = re.compile(r"^(?:import|from) (?:ml_dtypes|torch|jax|gfloat)\b", re.MULTILINE)
    assert [
        path for path in ROOT.glob("generator/**/*.py") if imports.search(path.read_text())
    ] == []
