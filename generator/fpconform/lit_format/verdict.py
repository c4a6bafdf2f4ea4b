"""Holds a test's outcome against its entry in the baseline.

The CHECK lines always ask for the right answers. A known fault that holds is XFAIL, where lit's
own `XFAIL: *` would accept any other failure too.
"""

import re
from collections.abc import Mapping, Sequence

from lit.Test import FAIL, XFAIL, Result

from . import Json
from .known import NEWLY_TESTED, Known, is_newly_tested
from .results import Outcome, WrongFolds

ADVICE = "if that is intended, update the baseline and generate the tests again"
MODULUS = 1 << 64


def against_baseline(outcome: Outcome, result: Result, entry: Json) -> Result:
    known = Known(**entry["known"]) if "known" in entry else None
    if is_newly_tested(known, entry.get("editions", ()), outcome.wrong_rows):
        return Result(FAIL, f"{NEWLY_TESTED}; {ADVICE}\n\n{result.output}")
    if not known:
        return result
    if outcome.runs_code:
        mismatch = _run_mismatch(outcome, known)
    elif outcome.passed and (known.error or "results" not in entry):
        return result  # The fault may come from values that no folding test has.
    else:
        mismatch = _fold_mismatch(outcome, known, entry)
    return _verdict(result, mismatch, "error" if known.error else "fault", known.reason)


def lowering_against_baseline(result: Result, found: Mapping[str, str], known: Json) -> Result:
    """`found` has the signature of each function that fails, and `known` their entries."""
    reason = "; ".join(dict.fromkeys(entry["reason"] for entry in known.values()))
    new = [route for route in found if found[route] not in known.get(route, {}).get("errors", ())]
    fixed = [route for route in known if route not in found]
    mismatch = None
    if result.code != FAIL:
        mismatch = f"fixed: a stale baseline has a fault here ({reason})"
    elif not all(entry["errors"] for entry in known.values()):
        mismatch = f"the baseline does not say how this test fails ({reason})"
    elif new:
        mismatch = f"not the fault in the baseline ({reason}): {new[0]} has {found[new[0]]}"
    elif fixed:
        mismatch = f"fixed: a stale baseline has a fault in {fixed[0]} ({reason})"
    return _verdict(result, mismatch, "fault", reason)


def _verdict(result: Result, mismatch: str | None, kind: str, reason: str) -> Result:
    if mismatch:
        return Result(FAIL, f"{mismatch}; {ADVICE}\n\n{result.output}")
    return Result(XFAIL, f"known {kind}: {reason}\n\n{result.output}")


def _run_mismatch(outcome: Outcome, known: Known) -> str | None:
    if outcome.totals:
        return known.mismatch(*outcome.totals)
    stopped = not outcome.printed and outcome.llvm.parses(outcome.module)
    if known.error and stopped and _has_signature(outcome, known.signature):
        return None
    return f"not the fault in the baseline ({known.reason})"


def _has_signature(outcome: Outcome, signature: str) -> bool:
    """A signature ends with the tool's own words, if it said any."""
    if "crashed" in signature:
        return outcome.crashed
    return _letters(signature.rpartition(": ")[2]) in _letters(outcome.output)


def _letters(text: str) -> str:
    """The text's letters, less vectors' shapes: a scalar's entry may stand for a vector's test."""
    return re.sub(r"vector<(?:\d+x)*|[^A-Za-z]", "", text)


def _fold_mismatch(outcome: Outcome, known: Known, entry: Json) -> str | None:
    if outcome.passed:
        return f"fixed: a stale baseline has a fault here ({known.reason})"
    if known.error:
        same = outcome.crashed and _has_signature(outcome, known.signature)
    elif "results" in entry:
        same = _has_results(outcome.wrong_folds, entry["results"])
    else:
        found = _count_and_digest(outcome.wrong_folds, entry["places"], entry["nans"])
        same = found == (known.wrong, known.digest)
    return None if same else f"not the fault in the baseline ({known.reason})"


def _has_results(wrong: WrongFolds, results: Mapping[str, Sequence[int]]) -> bool:
    if wrong.keys() != results.keys():
        return False
    for x, (got, _) in wrong.items():
        mask, low, high = results[x]
        if got is None or not low <= got & mask <= high:
            return False
    return True


def _count_and_digest(
    wrong: WrongFolds, places: Mapping[str, int], nans: Sequence[int]
) -> tuple[int, int] | None:
    """The count and the digest, as `check` gives them. None if an input did not fold."""
    mask, low, high = nans
    digest = 0
    for x, (got, _) in wrong.items():
        if got is None:
            return None
        answer = high if low <= got & mask <= high else got
        digest += (_mix(places[x] + 1) - _mix(places[x])) * (_mix(~answer % MODULUS) | 1)
    return len(wrong), digest % MODULUS


def _mix(value: int) -> int:
    """SplitMix64's finaliser."""
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % MODULUS
    value = (value ^ value >> 27) * 0x94D049BB133111EB % MODULUS
    return value ^ value >> 31
