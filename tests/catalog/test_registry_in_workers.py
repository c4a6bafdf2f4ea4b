"""A worker gets its case by pickle, and finds the case's family by equality."""

import pickle

from fpconform.catalog.registry import OPERATIONS


def test_every_operation_equals_its_copy():
    copies = pickle.loads(pickle.dumps(OPERATIONS))
    assert [name for name, operation in OPERATIONS.items() if copies[name] != operation] == []
