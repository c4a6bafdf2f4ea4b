"""The product works when it is installed away from its checkout."""

import shutil
import sys
import zipfile

import pytest

from support import ROOT, run, tool

pytestmark = pytest.mark.slow

PACKAGES = {
    "generator/fpconform": "fpconform",
    "runners/fpconform_runners": "fpconform_runners",
    "suites": "fpconform/suites",
    "templates": "fpconform/templates",
}


@pytest.fixture
def source(tmp_path):
    """A repository of the working tree's files, since building writes beside them."""
    git = tool("git")
    copy = tmp_path / "source"
    ignored = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for name in ("generator", "runners", "suites", "templates"):
        shutil.copytree(ROOT / name, copy / name, ignore=ignored)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    run(git, "init", "-q", cwd=copy)
    run(git, "add", ".", cwd=copy)
    run(
        git, "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm.", cwd=copy
    )
    return copy


def install_and_use(requirement, source, folder):
    site = folder / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, requirement)
    shutil.rmtree(source)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {
        "bin",
        "fpconform",
        "fpconform_runners",
    }
    options = {"env": {"PYTHONPATH": site}, "cwd": folder}
    where = "import fpconform.templates as t, fpconform.suites as s; print(t.__file__, s.__file__)"
    assert run(sys.executable, "-c", where, **options).stdout.count(str(site)) == 2
    run(site / "bin/fpconform", "generate", "--suite", "smoke", "-o", "out", **options)
    assert {path.name for path in (folder / "out").iterdir()} == {
        "c",
        "manifest.json",
        "mlir",
        "pytest",
        "test_options",
        "vectors",
    }
    run(site / "bin/fpconform", "check", "ml_dtypes", "--suite", "smoke", **options)


def test_wheel(source, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", source)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    written = {
        f"{package}/{path.relative_to(source / folder)}"
        for folder, package in PACKAGES.items()
        for path in (source / folder).rglob("*.*")
    }
    assert "fpconform/families/amd/lit/arith.py" in written
    assert written - set(zipfile.ZipFile(wheel).namelist()) == set()
    install_and_use(wheel, source, tmp_path)


def test_git_url(source, tmp_path):
    install_and_use(f"git+{source.as_uri()}", source, tmp_path)
