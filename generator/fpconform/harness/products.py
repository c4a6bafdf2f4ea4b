"""Matrix products: a case is a series of calls of several shapes.

A call multiplies `x`, of M rows, by `y`, of N rows, along their K columns. `scale` and `y_scale`
have a column for each block of those. A table holds each operand's calls end to end, row by row.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .answers import Expected, rejects, reshape, take
from .arrays import Bits, Operands
from .counts import Counts
from .digest import digest_table
from .errors import BackendError, DeclinedError, first_few, having_accepted
from .returned import Encoding

SHAPES = "shapes"
"""The column that has M, N and K for each call."""

SECOND_OPERANDS = ("y", "y_scale")

_MOST_SHAPES_NAMED = 4


class Shape(NamedTuple):
    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"{self.m}x{self.n}x{self.k}"

    @classmethod
    def of(cls, operands: Operands) -> "Shape":
        return cls(len(operands["x"]), *operands["y"].shape)

    def of_operand(self, name: str, block: int) -> tuple[int, int]:
        """The rows and columns of an operand."""
        rows = self.n if name in SECOND_OPERANDS else self.m
        columns = -(-self.k // block) if name.endswith("scale") else self.k
        return rows, columns


class Product(NamedTuple):
    """One call. Its arrays are matrices."""

    shape: Shape
    operands: Operands
    answer: Expected

    places: slice
    """Where its results are in the table."""


def matrices(shapes: Bits, block: int, operands: Operands) -> Iterator[Operands]:
    """The operands of each call in a table's columns."""
    starts = dict.fromkeys(operands, 0)
    for shape in map(Shape._make, shapes.tolist()):
        call = {}
        for name, values in operands.items():
            rows, columns = shape.of_operand(name, block)
            call[name] = values[starts[name] :][: rows * columns].reshape(rows, columns)
            starts[name] += rows * columns
        yield call


def split(shapes: Bits, block: int, operands: Operands, answer: Expected) -> list[Product]:
    products, start = [], 0
    for call in matrices(shapes, block, operands):
        shape = Shape.of(call)
        places = slice(start, start + shape.m * shape.n)
        products.append(Product(shape, call, reshape(take(answer, places), shape[:2]), places))
        start = places.stop
    return products


def ask_shapes(call: Callable[[Operands], Bits], calls: Iterable[Operands]) -> dict[Shape, str]:
    """Make a call of zeros in each shape, which alone may decline it. Its results are not judged.

    Returns the declined shapes, with the reasons. Raises `DeclinedError` if that is all of them.
    """
    examples = {Shape.of(operands): operands for operands in calls}
    declined = {}
    for shape, operands in examples.items():
        try:
            call({name: np.zeros_like(values) for name, values in operands.items()})
        except DeclinedError as reason:
            declined[shape] = str(reason)
    if len(declined) == len(examples):
        raise DeclinedError(next(iter(declined.values())))
    return declined


def shapes_text(shapes: Sequence[object]) -> str:
    """Such as "the shapes 1x7x32, 7x1x32 (MxNxK)"."""
    noun = "shape" if len(shapes) == 1 else "shapes"
    return f"the {noun} {first_few(shapes, _MOST_SHAPES_NAMED)} (MxNxK)"


class ProductAnswers:
    """A backend's results for a table's calls, end to end. A declined call has no wrong ones."""

    unjudged_digest = 0

    def __init__(self, products: Sequence[Product], encoding: Encoding) -> None:
        self._products, self._encoding = products, encoding
        self.got = np.zeros(products[-1].places.stop, products[-1].answer.bits.dtype)
        self.wrong = np.zeros(len(self.got), np.bool_)
        self.answered: list[Product] = []
        self.counts = Counts()
        self.declined: dict[Shape, str] = {}
        self.error: BackendError | None = None

    def run(
        self,
        call: Callable[[Operands], Bits],
        declined: dict[Shape, str],
        on_wrong: Callable[["ProductAnswers"], None] = lambda answers: None,
    ) -> None:
        """Make every call but those of the `declined` shapes, which come from `ask_shapes`."""
        self.declined = declined
        try:
            with having_accepted():
                for product in self._products:
                    if product.shape in declined:
                        continue
                    copies = {name: values.copy() for name, values in product.operands.items()}
                    self.add(product, call(copies))
                    if self.wrong[product.places].any():
                        on_wrong(self)
        except BackendError as error:
            self.error = error

    def add(self, product: Product, got: Bits) -> None:
        answer = reshape(product.answer, (-1,))
        self.got[product.places] = got.ravel()
        self.wrong[product.places] = rejects(answer, got.ravel(), self._encoding)
        self.answered.append(product)
        self.counts += Counts.of(answer.match)

    @property
    def shapes(self) -> list[str]:
        """The shapes that were answered."""
        return list(dict.fromkeys(str(product.shape) for product in self.answered))

    @property
    def wrong_count(self) -> int:
        return int(np.count_nonzero(self.wrong))

    @property
    def digest(self) -> int:
        return digest_table(self.got, self.wrong, self._encoding.nans)
