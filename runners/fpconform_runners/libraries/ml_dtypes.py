"""The reproducer of ml_dtypes. Its runner is one file, since the pytest suite has a copy of it."""

from typing import Any

from fpconform_runners import ml_dtypes_backend
from fpconform_runners.libraries.call import LibraryCall


def reproducer(case: Any, wrong: Any) -> tuple[str, str]:
    chosen = ml_dtypes_backend.call_for(case)
    call = LibraryCall(ml_dtypes_backend.__name__, chosen.func.__name__, chosen.keywords)
    return call.reproducer(wrong.operands)
