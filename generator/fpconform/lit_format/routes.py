"""A test of several routes. They share one module, and run apart only to blame one that stops."""

from collections.abc import Callable, Mapping

from lit.Test import FAIL, PASS, UNSUPPORTED, XFAIL, Result

from .results import Outcome

NOT_ON_ROUTE = "Not tested on the route "

_MILDEST_FIRST = (UNSUPPORTED, PASS, XFAIL, FAIL)


def outcomes_by_route(
    attempt: Callable[..., Outcome], functions: Mapping[str, str]
) -> dict[str, Outcome]:
    """`attempt` runs the test, on every route or on the one whose function it is given.

    If even the first route stops alone, it stands for the others.
    """
    whole = attempt()
    parts = {route: whole.of_route(route) for route in functions}
    if len(parts) == 1 or all(part.totals for part in parts.values()):
        return parts
    apart = {}
    for route, function in functions.items():
        apart[route] = attempt(function).of_route(route)
        if len(apart) == 1 and not apart[route].totals:
            return apart
    # Routes that run only apart show a fault too.
    if all(outcome.totals for outcome in apart.values()):
        apart["all together"] = whole.of_route("all together")
    return apart


def combined(results: Mapping[str, Result]) -> Result:
    """The worst of the routes' results, with a line for each route that did not pass."""

    def badness(result: Result) -> int:
        is_usual = result.code in _MILDEST_FIRST
        return _MILDEST_FIRST.index(result.code) if is_usual else len(_MILDEST_FIRST)

    worst = max(results.values(), key=badness)
    lines = [worst.output]
    for route, result in results.items():
        if result.code == UNSUPPORTED and worst.code != UNSUPPORTED:
            lines.append(f"{NOT_ON_ROUTE}{route}: {result.output.splitlines()[0]}")
    if failed := [route for route, result in results.items() if result.code == FAIL]:
        lines.append(f"The routes that failed: {', '.join(failed)}")
    return Result(worst.code, "\n".join(lines))
