"""A generated suite has a copy of `fpconform.harness.known` in this module's place."""

from fpconform.harness.known import NO_ENTRY_APPLIED, REQUIRED, SUPPORT_LOST, Known, holds

__all__ = ["NO_ENTRY_APPLIED", "REQUIRED", "SUPPORT_LOST", "Known", "holds"]
