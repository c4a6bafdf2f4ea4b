"""Writes a baseline with one line for each case."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from fpconform.base.toml_text import toml_pairs, toml_value
from fpconform.baseline.braces import contract
from fpconform.baseline.entries import BASELINE_SCHEMA, Baseline, Key
from fpconform.harness.digest import digest_text
from fpconform.harness.known import Known

_Names = tuple[str, ...]

_HEADER = (
    "# Known faults, from `fpconform check --write-baseline`. Reasons and links are yours to edit."
)


def baseline_text(baseline: Baseline) -> str:
    lines = [_HEADER, f"schema = {BASELINE_SCHEMA}", *_tables(baseline, {})]
    for condition, part in sorted(baseline.only.items()):
        lines += _tables(part, {"only": condition})
    return "\n".join(lines) + "\n"


def _tables(baseline: Baseline, condition: Mapping[str, str]) -> Iterator[str]:
    faults: dict[tuple[str, str], dict[Key, Known]] = defaultdict(dict)
    for key, known in sorted(baseline.known.items()):
        faults[known.reason, known.link][key] = known
    for (reason, link), entries in sorted(faults.items()):
        versions = sorted({version for known in entries.values() for version in known.versions})
        about = {"reason": reason, "versions": versions, "link": link, **condition}
        yield from ("", "[[fault]]", *toml_pairs(about), *_cases_array(_case_lines(entries)))

    for (routes, shapes), cases in sorted(_supported_alike(baseline).items()):
        support = {"routes": routes, "shapes": shapes} if shapes else {"routes": routes}
        pairs = toml_pairs({**support, **condition})
        yield from ("", "[[supported]]", *pairs, *_cases_array(contract(cases)))


def _supported_alike(baseline: Baseline) -> dict[tuple[_Names, _Names], list[str]]:
    """The cases, by their routes and by the shapes that all those routes have answered."""
    routes: dict[tuple[str, _Names], list[str]] = defaultdict(list)
    for case, route in sorted({(case, route) for case, route, _ in baseline.supported}):
        routes[case, tuple(baseline.shapes_of(case, route))].append(route)
    cases: dict[tuple[_Names, _Names], list[str]] = defaultdict(list)
    for (case, shapes), names in routes.items():
        cases[tuple(names), shapes].append(case)
    return cases


def _case_lines(entries: Mapping[Key, Known]) -> Iterator[dict[str, object]]:
    """Routes that have the same wrong answers share a line."""
    alike: dict[object, list[Key]] = defaultdict(list)
    for key, known in entries.items():
        outcome = replace(known, intervals=(), versions=())
        alike[key.case, key.coverage, outcome].append(key)
    for keys in alike.values():
        known, routes = entries[keys[0]], [key.route for key in keys]
        line: dict[str, object] = keys[0]._asdict()
        if len(routes) > 1:
            line["route"] = routes
        if known.error:
            line["error"] = known.signature or True
        if known.wrong:
            line |= {"wrong": known.wrong, "digest": digest_text(known.digest)}
            if known.unjudged is not None:
                line["unjudged"] = digest_text(known.unjudged)
            if known.rows:
                line["rows"] = known.rows
            line["intervals"] = known.intervals
        yield line


def _cases_array(items: Iterable[object]) -> list[str]:
    return ["cases = [", *(f"  {toml_value(item)}," for item in items), "]"]
