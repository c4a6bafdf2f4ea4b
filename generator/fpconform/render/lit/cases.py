"""Which cases get MLIR tests, in the full suite and in the one for llvm-project."""

from collections.abc import Iterator, Sequence

from fpconform.catalog.registry import FAMILIES
from fpconform.catalog.selection import Selected, Selection
from fpconform.catalog.suites import built_in_suites
from fpconform.families import LitTests
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import MLIR
from fpconform.vectors.coverage import Coverage


def lit_cases(selection: Selection) -> list[Selected]:
    selected = [
        each
        for each in selection.cases([MLIR])
        if each.case.operation.is_elementwise or family_tests(each.case)
    ]
    cases = [each.case for each in selected]
    named = {case.id for case in cases}
    companions = [each for each in _companions(selection, cases) if each.id not in named]
    # Their tests hold no vectors, so the smallest table will do.
    return selected + [Selected(each, Coverage.SMOKE) for each in companions]


def family_tests(case: Case) -> LitTests | None:
    """The family's tests that stand for the case, if it is not one to run on the CPU."""
    return next((each.lit for each in FAMILIES if each.lit and each.lit.covers(case)), None)


def by_family(cases: Sequence[Case]) -> dict[LitTests, list[Case]]:
    covered: dict[LitTests, list[Case]] = {}
    for case in cases:
        if tests := family_tests(case):
            covered.setdefault(tests, []).append(case)
    return covered


def is_hand_picked(selection: Selection) -> bool:
    own_suite = any(name.lower() not in built_in_suites() for name in selection.suite)
    return bool(own_suite or selection.src or selection.dst)


def _companions(selection: Selection, cases: Sequence[Case]) -> Iterator[Case]:
    """The generic cases again, under the profiles of each family that tests their lowering.

    If the user has picked profiles, there are none. If the user has picked cases, there are only
    those of the families whose own operations are among them.
    """
    if selection.profile:
        return
    for family in FAMILIES:
        has_own = any(case.operation in family.operations for case in cases)
        if family.lit and (has_own or not is_hand_picked(selection)):
            for case in cases:
                if case.profile == MLIR:
                    yield from family.lit.companions(case)
