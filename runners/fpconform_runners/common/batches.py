"""Compiles many kernels in one run of each tool, which takes longer to start than to compile.

`build_together` tries each build until it reaches a `Step` that has no answer for its source. Each
step then takes all such sources at once, and the builds are tried again. A source that a batch does
not settle is compiled alone when its case runs, so that a crash or a hang is blamed on that case.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from copy import copy
from itertools import islice
from typing import Any, Generic, TypeVar

from fpconform_runners.common.compilers import CompilerError

Output = TypeVar("Output")
Build = Callable[[], object]
Options = tuple[object, ...]

_MOST_KEPT = 8192
_FEWEST_TO_SPLIT = 4

_preparing = ContextVar("preparing", default=False)


class _DeferredError(Exception):
    """A step has no answer for a source yet. The arguments are the step, source and options."""


class Step(Generic[Output]):
    """A tool that remembers what it made of each source. Sources with equal options can batch."""

    def __init__(
        self,
        alone: Callable[..., Output],
        together: Callable[..., Mapping[str, Output | CompilerError]],
    ) -> None:
        """`together` takes a list of sources, and may leave some out of its answer, or raise."""
        self._alone, self._together = alone, together
        self._kept: dict[tuple[str, Options], Output | CompilerError] = {}

    def __call__(self, source: str, *options: object) -> Output:
        if (source, options) not in self._kept:
            if _preparing.get():
                raise _DeferredError(self, source, options)
            try:
                self._keep({source: self._alone(source, *options)}, options)
            except CompilerError as error:
                # The failure is kept, since a matrix product asks again for each of its shapes.
                self._keep({source: copy(error)}, options)
                raise
        answer = self._kept[source, options]
        if isinstance(answer, CompilerError):
            raise copy(answer)
        return answer

    def batch(self, sources: Sequence[str], options: Options) -> list[str]:
        """Returns the sources that now have an answer."""
        try:
            answers = self._together(sources, *options)
        except (CompilerError, OSError):
            if len(sources) < _FEWEST_TO_SPLIT:
                return []
            middle = len(sources) // 2
            return self.batch(sources[:middle], options) + self.batch(sources[middle:], options)
        self._keep(answers, options)
        return list(answers)

    def _keep(self, answers: Mapping[str, Output | CompilerError], options: Options) -> None:
        for oldest in list(islice(self._kept, max(len(self._kept) - _MOST_KEPT, 0))):
            del self._kept[oldest]
        self._kept.update({(source, options): output for source, output in answers.items()})


def build_together(builds: Sequence[Build]) -> None:
    while builds:
        unblocked: list[Build] = []
        for (step, options), by_source in _deferred(builds).items():
            for source in step.batch(list(by_source), options):
                unblocked += by_source[source]
        builds = unblocked


def _deferred(builds: Sequence[Build]) -> dict[tuple[Step[Any], Options], dict[str, list[Build]]]:
    """Tries the builds. Returns those that wait, by their step and options and then by source."""
    waiting: dict[tuple[Step[Any], Options], dict[str, list[Build]]] = defaultdict(dict)
    token = _preparing.set(True)
    try:
        for build in builds:
            try:
                build()
            except _DeferredError as deferred:
                step, source, options = deferred.args
                waiting[step, options].setdefault(source, []).append(build)
            except Exception:
                continue  # The case's own call raises this again.
    finally:
        _preparing.reset(token)
    return waiting
