import pytest

from families.toy.registration import registered
from support import fpconform


@pytest.fixture
def toy():
    with registered():
        yield


@pytest.fixture(scope="session")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    with registered():
        fpconform("generate", "--op=toy.*", "--emit=npz,csv,json,hex,pytest,c", "-o", folder)
    return folder
