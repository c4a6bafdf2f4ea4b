"""Which cases get MLIR tests, in the full suite and in the one for llvm-project."""

from collections.abc import Iterator, Sequence

from fpconform.catalog.registry import FAMILIES, family_of
from fpconform.catalog.selection import Selected, Selection
from fpconform.catalog.suites import built_in_suites
from fpconform.families import ExecutedTests, LitTests
from fpconform.mlir.arith import Arith
from fpconform.model.cases import Case
from fpconform.model.profiles.profile import MLIR
from fpconform.vectors.coverage import Coverage


def lit_cases(selection: Selection) -> list[Selected]:
    selected = [
        _small_enough(choice) for choice in selection.cases([MLIR]) if _has_tests(choice.case)
    ]
    cases = [case for case, _ in selected]
    named = {case.id for case in cases}
    companions = [case for case in _companions(selection, cases) if case.id not in named]
    # Their tests hold no vectors, so the smallest table will do.
    return selected + [Selected(case, Coverage.SMOKE) for case in companions]


def family_tests(case: Case) -> LitTests | None:
    """The family's tests that stand for the case, if it is not one to run on the CPU."""
    if executed_tests(case):
        return None  # Even under a chip's profile.
    lowerings = (family.lit for family in FAMILIES if isinstance(family.lit, LitTests))
    return next((tests for tests in lowerings if tests.covers(case)), None)


def executed_tests(case: Case) -> ExecutedTests | None:
    """The family's tests that run the case, if it is not a conversion of the arith dialect."""
    tests = family_of(case).lit
    return tests if isinstance(tests, ExecutedTests) else None


def arith_of(case: Case) -> Arith:
    """The arith kernel of one of `lit_cases` whose family has no tests of its own."""
    kernel = family_of(case).kernel
    assert kernel
    return kernel


def by_family(cases: Sequence[Case]) -> dict[LitTests, list[Case]]:
    covered: dict[LitTests, list[Case]] = {}
    for case in cases:
        if tests := family_tests(case):
            covered.setdefault(tests, []).append(case)
    return covered


def is_hand_picked(selection: Selection) -> bool:
    own_suite = any(name.lower() not in built_in_suites() for name in selection.suite)
    return bool(own_suite or selection.src or selection.dst)


def _has_tests(case: Case) -> bool:
    return bool(family_of(case).kernel or family_tests(case) or executed_tests(case))


def _small_enough(selected: Selected) -> Selected:
    """The exhaustive calls on matrices would take over 10 MB of text."""
    if selected.case.layout.matrices and selected.coverage is Coverage.EXHAUSTIVE:
        return selected._replace(coverage=Coverage.SMOKE)
    return selected


def _companions(selection: Selection, cases: Sequence[Case]) -> Iterator[Case]:
    """The generic cases again, under the profiles of each family that tests their lowering.

    If the user has picked profiles, there are none. If the user has picked cases, there are only
    those of the families whose own operations are among them.
    """
    if selection.profile:
        return
    for family in FAMILIES:
        has_own = any(case.operation in family.operations for case in cases)
        if isinstance(family.lit, LitTests) and (has_own or not is_hand_picked(selection)):
            for case in cases:
                if case.profile == MLIR and not executed_tests(case):
                    yield from family.lit.companions(case)
