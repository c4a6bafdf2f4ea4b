"""The names of AMD's tests."""

from fpconform.model.cases import Case


def function_name(case: Case, *suffixes: object) -> str:
    name = "_".join([case.source.name, "to", case.target.name, *map(str, suffixes)])
    return name.replace("-", "_")


def operation_stem(case: Case) -> str:
    return case.operation.name.removeprefix("amdgpu.")
