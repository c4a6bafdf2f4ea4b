"""What the C harness and `verify` agree on about a record. record.c describes its lines."""

import hashlib

from fpconform.vectors.table import Table

PREFIX = "@fpc "
"""It starts each line, so that a record can stand among a console's other output."""

VERSION = 1

_DIGEST_DIGITS = 16


def calls_digest(table: Table) -> str:
    """A digest of every call's inputs and answers, which a record has in place of the inputs."""
    plan = table.replay
    calls = [
        table.digest,
        *(column.tolist() for column in table.replay_columns.values()),
        plan.seeded,
    ]
    if plan.trials:
        calls += [column.tolist() for column in plan.trials.columns.values()]
    return hashlib.sha256(str(calls).encode()).hexdigest()[:_DIGEST_DIGITS]
