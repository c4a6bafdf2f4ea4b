"""The part of a module's source that one of its functions needs. The module is not imported."""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def excerpt(module: str, function: str) -> str:
    """The function, all that it uses, and the calls that set its library up."""
    specification = find_spec(module)
    assert specification
    assert specification.origin
    source = Path(specification.origin).read_text(encoding="utf-8")
    statements = ast.parse(source).body
    needed = _needed(statements, function)

    lines = source.splitlines(keepends=True)
    text, start = "", 0
    for statement in statements:
        if statement in needed:
            # From the end of the statement before it, to keep its comments and decorators.
            text += "".join(lines[start : statement.end_lineno])
        start = statement.end_lineno or start
    return text.lstrip("\n")


def _needed(statements: list[ast.stmt], function: str) -> set[ast.stmt]:
    needed: set[ast.stmt] = set()
    waiting = [root for root in statements if function in _defined(root) or _is_call(root)]
    while waiting:
        statement = waiting.pop()
        needed.add(statement)
        used = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}
        waiting += [other for other in statements if other not in needed and used & _defined(other)]
    return needed


def _is_call(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call)


def _defined(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
        case ast.Assign(targets=[ast.Name(id=name)]):
            return {name}
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return {alias.asname or alias.name.partition(".")[0] for alias in aliases}
    return set()
