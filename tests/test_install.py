"""The product works when it is installed away from its checkout."""

import re
import shutil
import sys
import zipfile
from functools import partial

import pytest

from fpconform.render.generate import FORMS
from support import ROOT, run, tool
from support.c import make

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
    use_everything(partial(run, site / "bin/fpconform", **options), folder)


def use_everything(start, folder):
    """Every command and every form, so that each finds its templates, suites and baselines."""
    start(
        "generate", "--suite=smoke", f"--emit={','.join(FORMS)}", "--baseline=builtin", "-o", "out"
    )
    suites = {"c", "mlir", "pytest", "upstream", "vectors"}
    assert {path.name for path in (folder / "out").iterdir()} >= suites
    run(sys.executable, "-m", "pytest", "-q", "out/pytest", cwd=folder)
    record = make(folder / "out/c", "check", "RECORD=1").stdout
    (folder / "record.log").write_text(record)

    faulty = ("ml_dtypes", "--op=truncf", "--src=f16", "--dst=e5m2", "--profile=ocp-sat")
    commands = {
        "list": (0, "backends"),
        "explain": (0, "truncf", "f32", "e4m3fn", "465"),
        "audit": (0, "ml_dtypes", "--dst=e5m2", "--html=audit.html", "--write-profile=seen.toml"),
        "verify": (0, "record.log"),
        "check": (1, *faulty, "--json=report.json", "--junit=report.xml"),
        "merge": (1, "report.json", "--html=report.html"),
        "diff": (0, "report.json", "report.json"),
        "reproduce": (0, "report.json"),
    }
    listed = start("--help").stdout.partition("Commands:")[2].partition("\n\n")[0]
    assert set(re.findall(r"^  (\w+) ", listed, re.MULTILINE)) == {*commands, "generate"}
    for name, (status, *arguments) in commands.items():
        assert start(name, *arguments, status=status).stdout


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
