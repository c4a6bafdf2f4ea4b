"""The names of AMD's tests."""

from fpconform.model.cases import Case


def function_name(case: Case, *suffixes: object) -> str:
    name = "_".join([case.source.name, "to", case.target.name, *map(str, suffixes)])
    return name.replace("-", "_")


def operation_stem(case: Case) -> str:
    return case.operation.name.removeprefix("amdgpu.")


def indexed_name(case: Case) -> str:
    return function_name(case, f"index{case.index}") if case.has_index else function_name(case)


def full_name(case: Case) -> str:
    """The function's name in a file that has several operations."""
    return f"{operation_stem(case).replace('.', '_')}_{indexed_name(case)}"
