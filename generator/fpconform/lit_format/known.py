"""A generated suite has a copy of `fpconform.harness.known` in this module's place."""

from fpconform.harness.known import (
    NEWLY_TESTED,
    NO_ENTRY_APPLIED,
    REQUIRED,
    SUPPORT_LOST,
    Known,
    holds,
    is_newly_tested,
)

__all__ = [
    "NEWLY_TESTED",
    "NO_ENTRY_APPLIED",
    "REQUIRED",
    "SUPPORT_LOST",
    "Known",
    "holds",
    "is_newly_tested",
]
