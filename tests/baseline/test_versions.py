"""Parts of a baseline that are for some versions of a tool only."""

import pytest

from fpconform import check_backend
from fpconform.baseline.reading import read_baselines
from fpconform.harness.errors import InputError
from fpconform.harness.known import holds
from support import fpconform

CASE = {"op": "extf", "src": "e5m2", "dst": "f16"}


def build(version, wrong_code=None):
    def backend(case, x):
        return (x.astype("uint16") << 8) + (x == wrong_code)

    backend.tools = {"acme": version}
    return backend


@pytest.fixture
def baseline(tmp_path):
    """Versions before 2 are wrong for the code 1."""
    path = tmp_path / "known.toml"
    check_backend(build("1.0", 1), **CASE, write_baseline=path)
    path.write_text(path.read_text().replace('link = ""', 'link = ""\nonly = "acme<2"'))
    return path


def passes(baseline, *arguments):
    return check_backend(build(*arguments), **CASE, baseline=baseline).ok


@pytest.mark.parametrize(
    ("condition", "version", "result"),
    [
        ("LLVM < 23", "22.1.8", True),
        ("LLVM < 23", "23.0.0git", False),
        ("LLVM >= 23", "23", True),
        ("LLVM >= 23.0", "23", True),
        ("LLVM >= 9", "24.0.0", True),
        ("LLVM < 23", "unknown", False),
        ("LLVM >= 23", "unknown", False),
        ("clang < 23", "22", False),
    ],
)
def test_conditions(condition, version, result):
    assert holds(condition, {"LLVM": version}) is result


def test_a_fault_is_accepted_only_of_its_versions(baseline):
    assert passes(baseline, "1.9", 1)
    assert passes(baseline, "2.0")
    assert not passes(baseline, "2.0", 1)
    assert not passes(baseline, "1.9")


def test_merge_goes_by_the_reports_tools(baseline, tmp_path):
    for version, status in (("1.0", 0), ("2.0", 1)):
        check_backend(build(version, 1), **CASE, json=tmp_path / "report.json")
        fpconform("merge", tmp_path / "report.json", "--baseline", baseline, status=status)


def test_writing_for_one_version_leaves_the_others_as_they_were(baseline):
    check_backend(build("2.0", 2), **CASE, write_baseline=baseline)
    assert passes(baseline, "1.0", 1)
    assert passes(baseline, "2.0", 2)
    check_backend(build("1.5", 3), **CASE, write_baseline=baseline)
    assert passes(baseline, "1.5", 3)
    assert passes(baseline, "2.0", 2)


def test_a_condition_that_cannot_be_read_is_refused(baseline):
    baseline.write_text(baseline.read_text().replace("acme<2", "acme 1"))
    with pytest.raises(InputError, match=r"fault.. number 1: only must be like"):
        read_baselines([baseline])
