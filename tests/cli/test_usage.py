import sys

import pytest

from fpconform.backends.finding import ask_backend
from fpconform.base.workers import Workers
from fpconform.catalog.registry import OPERATIONS
from fpconform_runners.common.extras import LIBRARIES
from support import fpconform, refusal


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("generate -o out --dst e4m3", ["ambiguous", "f8E4M3FN (", "f8E4M3 ("]),
        ("generate -o out --dst f8E4M3NF", ["did you mean f8E4M3"]),
        ("generate -o out --op trunc", ["did you mean truncf"]),
        ("generate -o out --profile ocp_sat", ["did you mean ocp-sat"]),
        ("generate -o out --rounding nearest", ["did you mean nearest_"]),
        ("generate -o out --suite smoek", ["did you mean smoke"]),
        ("generate -o out --suite none.toml", ["none.toml", "No such file"]),
        ("generate -o out --emit npz,cvs", ["did you mean csv"]),
        ("generate -o out --emit ,", ["no form"]),
        ("generate -o out --op extf --src f32", ["no case matches", "narrow to wide"]),
        ("generate", ["-o"]),
        ("genrate", ["genrate"]),
        ("check mldtypes", ["did you mean ml_dtypes"]),
        ("check none.py:backend", ["none.py does not exist"]),
        ("check none.py", ["none.py:backend"]),
        ("check no_such_module:backend", ["No module named"]),
        ("check ml_dtypes --route constant", ["unknown route"]),
        ("check ml_dtypes --json .", ["is a folder"]),
        ("list formats --op extf", ["list cases"]),
    ],
)
def test_bad_input_gets_one_line(tmp_path, arguments, words):
    line = refusal(*arguments.split(), cwd=tmp_path)
    assert all(word in line for word in words), line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("topic", "line"),
    [
        ("formats", "f8E4M3FN 4 3 7 448 no yes"),
        ("ops", "convert casts narrow to another narrow"),
        ("profiles", "ml_dtypes observed"),
        ("suites", "smoke A small slice"),
        ("cases", "truncf-f32-f8E4M3FN-ocp-nearest_even"),
    ],
)
def test_list(topic, line):
    assert line in " ".join(fpconform("list", topic).stdout.split())


def test_list_ops_has_each_operation_once_in_its_familys_group():
    _, *groups = fpconform("list", "ops").stdout.split("\n\n")
    rows = [[line.split() for line in group.splitlines()] for group in groups]
    assert sorted(row[0] for group in rows for row in group) == sorted(OPERATIONS)
    families = [family for group in rows for family in {row[1] for row in group}]
    assert len(families) == len(set(families)) == len(groups)
    assert "other" not in families


@pytest.mark.slow  # It runs the compilers that it finds.
def test_list_backends_imports_no_library():
    done = fpconform("list", "backends", process=True, env={"PYTHONPROFILEIMPORTTIME": 1})
    assert "ml_dtypes available" in " ".join(done.stdout.split())
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "fpconform_runners.common.extras" in imported
    assert not imported & {"ml_dtypes", "torch", "jax", "onnx", "iree.runtime", "mlx.core"}


def test_list_backends_says_how_to_get_a_library(monkeypatch):
    monkeypatch.setattr("fpconform.api.listing.registered_backends", lambda: ["torchao"])
    monkeypatch.setitem(sys.modules, "torch", None)
    listed = fpconform("list", "backends").stdout
    assert "No module named 'torch': install fpconform's `torchao` extra" in listed


@pytest.mark.slow  # It loads every framework.
@pytest.mark.parametrize("name", LIBRARIES)
def test_a_library_that_is_listed_as_available_loads(name):
    try:
        LIBRARIES[name]()
    except ImportError as error:
        pytest.skip(str(error))
    with Workers(1) as workers:
        assert ask_backend(name, workers).tools
