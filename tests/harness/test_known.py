"""The one verdict on a baseline's entry."""

import pytest

from fpconform.harness.known import Known

FAULT = Known("ticket 7", wrong=2, digest=5)
ERROR = Known("ticket 7", error=True)


def test_the_same_count_and_digest_are_accepted():
    assert FAULT.mismatch(2, 5) is None


@pytest.mark.parametrize(
    ("known", "wrong", "digest", "words"),
    [
        (FAULT, 3, 5, "which has 2 wrong (ticket 7)"),
        (FAULT, 2, 6, "which has 2 other wrong answers (ticket 7)"),
        (FAULT, 0, 0, "fixed: a stale baseline has 2 wrong (ticket 7)"),
        (ERROR, 1, 0, "which has an error (ticket 7)"),
        (ERROR, 0, 0, "fixed: a stale baseline has an error (ticket 7)"),
    ],
)
def test_anything_else_gets_an_mismatch(known, wrong, digest, words):
    assert words in known.mismatch(wrong, digest)
