"""Rules of the source's layout that import-linter cannot state."""

import ast
import re
from collections import Counter

from fpconform.catalog.registry import OPERATIONS
from fpconform.model.cases import Operation
from support import ROOT

MOST_MODULES = 20
MODULES = {
    ".".join(path.relative_to(ROOT / folder).with_suffix("").parts): path
    for folder in ("generator", "runners")
    for path in (ROOT / folder).rglob("*.py")
}


def test_no_folder_has_too_many_modules():
    counts = Counter(path.parent for path in MODULES.values())
    assert ROOT / "generator/fpconform/model" in counts
    assert {folder: count for folder, count in counts.items() if count > MOST_MODULES} == {}


def asked_classes(source):
    """The names of the classes that `isinstance`, `issubclass` or a `case` pattern asks about."""
    classes = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.MatchClass):
            classes.append(node.cls)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("isinstance", "issubclass"):
            classes.append(node.args[1])
    parts = [part for each in classes for part in ast.walk(each)]
    return {getattr(part, "id", None) or getattr(part, "attr", None) for part in parts}


def home(kind):
    """A family's package, or else the class's own module."""
    return ".".join(kind.__module__.split(".")[:3]) + "."


def test_only_its_family_asks_for_an_operations_class():
    kinds = {kind for each in OPERATIONS.values() for kind in type(each).__mro__}
    homes = {kind.__name__: home(kind) for kind in kinds - set(Operation.__mro__)}
    asked = [
        (module, name)
        for module, path in MODULES.items()
        for name in asked_classes(path.read_text()) & homes.keys()
    ]
    assert asked_classes("isinstance(op, amd.Packed | Block)") >= {"Packed", "Block"}
    assert [each for each in asked if not f"{each[0]}.".startswith(homes[each[1]])] == []


def test_no_regular_expression_has_a_possessive_group():
    """Python before 3.11.5 mismatches them, and only a test run on one would show it."""
    sources = [*ROOT.glob("generator/**/*.py"), *ROOT.glob("runners/**/*.py")]
    assert [path for path in sources if re.search(r"\)[*+?]\+", path.read_text())] == []


def test_the_core_loads_no_conversion_library():
    """Any of them may be the backend under test, and each takes long to load."""
    imports = re.compile(r"^(?:import|from) (?:ml_dtypes|torch|jax|gfloat)\b", re.MULTILINE)
    assert [
        path for path in ROOT.glob("generator/**/*.py") if imports.search(path.read_text())
    ] == []
