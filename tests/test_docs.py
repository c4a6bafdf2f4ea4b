"""Runs what the manual tells its reader to run.

Each line of an `sh` block must exit with 0, or as its comment `# exits N` says. A `console` block
is a `$` command and lines that it must print. `python` blocks must run. Commands that need a GPU or
the reader's own files, or that take minutes, are in `shell` blocks.
"""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from support import LLVM_BIN, ROOT, llvm_tool, run, tool

PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^( *)```(sh|console|python)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "FPCONFORM_LLVM_BIN": LLVM_BIN,
}
MODULES = {"iree": "iree.compiler", "torchao": "torchao", "torch": "torch", "jax": "jax"}
MODULES |= {"onnxruntime": "onnxruntime", "gfloat": "gfloat"}


def shell(command, folder, **options):
    words = set(re.split(r"[\s=]", command))
    for name in words & MODULES.keys():
        pytest.importorskip(MODULES[name])
    for name in words & {"cmake", "cc", "make"}:
        tool(name)
    if re.search(r"^lit |\bmlir-", command):
        llvm_tool("mlir-opt")
    status = int(found[1]) if (found := re.search(r"# exits (\d)", command)) else 0
    options = {"status": status, "env": ENVIRONMENT} | options
    return run("sh", "-c", command, cwd=folder, **options).stdout


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if BLOCK.search(page.read_text())],
    ids=lambda page: str(page.relative_to(ROOT)),
)
def test_commands(page, folder):
    for indent, language, text in BLOCK.findall(page.read_text()):
        lines = [line.removeprefix(indent) for line in text.replace("\\\n", "").splitlines()]
        if language == "python":
            run(sys.executable, "-c", "\n".join(lines), cwd=folder)
        elif language == "sh":
            for line in lines:
                shell(line, folder)
        else:
            for session in re.split(r"^\$ ", "\n".join(lines), flags=re.MULTILINE)[1:]:
                command, *shown = session.splitlines()
                printed = shell(command, folder, status=None).splitlines()
                assert [line for line in shown if line not in (*printed, "...", "")] == [], command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))
    assert listed == {page.name for page in ROOT.glob("docs/*.md")}


def test_the_github_workflows_own_steps(folder):
    workflow = yaml.safe_load((folder / "examples/ci/github-actions.yml").read_text())
    for job in workflow["jobs"].values():
        (step,) = (each for each in job["steps"] if each.get("run", "").startswith("fpconform"))
        for shard in job.get("strategy", {"matrix": {"shard": [None]}})["matrix"]["shard"]:
            command = step["run"].replace("${{ matrix.shard }}", str(shard))
            shell(command, folder, env=ENVIRONMENT | workflow["env"])
    assert 'failures="0"' in (folder / "junit.xml").read_text()
