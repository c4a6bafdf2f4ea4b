"""Says why an audit could judge no answer of a backend, and what would test it."""

from collections.abc import Sequence
from dataclasses import replace

from fpconform.audit.calling import WorkerBackend
from fpconform.backends.finding import Declared
from fpconform.families import Edge
from fpconform.harness.errors import first_few
from fpconform.model.profiles.profile import Profile

_MOST_OPERATIONS = 4
_ADVICE = (
    "`fpconform check` tests what audit leaves out: the other block operations, such as "
    "mx.encode.*, whole tensors, packed instructions and arithmetic. "
    "`audit --op dot` probes a matrix product."
)


def why_nothing_judged(
    worker: WorkerBackend, profiles: Sequence[Profile], edges: Sequence[Edge], about: Declared
) -> str:
    names = " or ".join(profile.name for profile in profiles)
    cases = [replace(edge.case, profile=profile) for profile in profiles for edge in edges]
    asked = [case for case in cases if not case.unsupported_reason]
    if worker.has_answered:
        return f"nothing was checked: {names} leaves every answer that it gave unspecified"
    if cases and not asked:
        return f"nothing was checked: {cases[0].unsupported_reason}"
    operations = ", ".join(dict.fromkeys(case.operation.name for case in asked))
    sentences = [
        f"nothing was checked: under {names} it declined all that audit asks for, "
        f"which is {operations}, mostly from or to f32."
    ]
    if reasons := [(case, reason) for case, reason in worker.declined.items() if reason]:
        case_id, reason = reasons[0]
        sentences.append(f"Its reason for {case_id} was: {reason.removesuffix('.')}.")
    if own := list(dict.fromkeys(op for selection in about.cases for op in selection["op"])):
        sentences.append(f"It is made for {first_few(own, _MOST_OPERATIONS)}.")
    return " ".join([*sentences, _ADVICE])
