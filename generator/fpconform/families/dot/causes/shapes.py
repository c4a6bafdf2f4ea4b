"""Says in which shapes a fault acts, if other shapes contradict it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from fpconform.harness.shapes import Shape

_MOST_CONDITIONS = 3
_TILES = (16, 32, 64, 128, 256, 512)


class Condition(NamedTuple):
    size: str
    """The name of a field of `Shape`."""

    text: str
    test: Callable[[int], bool]

    def holds(self, shape: Shape) -> bool:
        return self.test(getattr(shape, self.size))


class Shapes(NamedTuple):
    """The shapes that meet some conditions."""

    conditions: Sequence[Condition] = ()

    def include(self, shape: Shape) -> bool:
        return all(condition.holds(shape) for condition in self.conditions)

    def qualify(self, cause: str) -> str:
        texts = [f"{size.upper()} is {text}" for size, text, _ in self.conditions]
        return f"{cause}, where {' and '.join(texts)}" if texts else cause


def separating(inside: Sequence[Shape], outside: Sequence[Shape]) -> Shapes | None:
    """The fewest conditions that every shape `inside` meets, and none `outside`."""
    conditions = [
        condition
        for size in Shape._fields
        for condition in _conditions(size, {getattr(shape, size) for shape in inside})
    ]
    for count in range(_MOST_CONDITIONS + 1):
        for shapes in map(Shapes, combinations(conditions, count)):
            if not any(map(shapes.include, outside)):
                return shapes
    return None


def _conditions(size: str, values: set[int]) -> Iterator[Condition]:
    """The strictest condition of each kind that these values meet."""
    least, most = min(values), max(values)
    yield Condition(size, f"at most {most}", lambda value: value <= most)
    yield Condition(size, f"at least {least}", lambda value: value >= least)
    if missed := [tile for tile in _TILES if all(value % tile for value in values)]:
        yield Condition(size, f"no multiple of {missed[0]}", lambda value: value % missed[0] != 0)
    if filled := [tile for tile in _TILES if not any(value % tile for value in values)]:
        yield Condition(size, f"a multiple of {filled[-1]}", lambda value: value % filled[-1] == 0)
