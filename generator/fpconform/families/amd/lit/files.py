"""The names and the places of AMD's tests."""

from collections.abc import Iterable, Iterator

from fpconform.families.amd.kernels import CHIP_OPTION
from fpconform.mlir.lit_files import Piece
from fpconform.model.cases import Case


def function_name(case: Case, *suffixes: object) -> str:
    name = "_".join([case.source.name, "to", case.target.name, *map(str, suffixes)])
    return name.replace("-", "_")


def operation_stem(case: Case) -> str:
    return case.operation.name.removeprefix("amdgpu.")


def placed(pieces: Iterable[Piece], folder: str = "") -> Iterator[Piece]:
    """The pieces under `folder`, each with the variable that all of AMD's templates may read."""
    for piece in pieces:
        settings = {**piece.settings, "chip_option": CHIP_OPTION}
        yield piece._replace(path=folder + piece.path, settings=settings)
