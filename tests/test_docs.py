"""Runs what the manual tells its reader to run, and checks its links and generated tables.

Each line of an `sh` block, and each `$` line of a `console` block, must exit with 0, or as its
comment `# exits N` says. The lines under a `$` line must be printed in that order, perhaps with
others between them. `python` blocks must run, under pytest if they define tests. Commands that need
a GPU or the reader's own files, or that take minutes, are in `shell` blocks.
"""

import os
import re
import runpy
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from fpconform.model.policy import SWITCHES
from support import LLVM_BIN, ROOT, llvm_tool, run, tool

MANUAL = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "examples/README.md", *MANUAL]
ANY_BLOCK = re.compile(r"^( *)```.*?^\1```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r'(?:\]\(|src=")(?!http)([^)"#]*)#?([^)"]*)')
BLOCK = re.compile(r"^( *)```(sh|console|python)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
ENVIRONMENT = {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "FPCONFORM_LLVM_BIN": LLVM_BIN,
    "COLUMNS": 120,
}
NUMBERS = (int, type(None))
MODULES = {"iree": "iree.compiler", "torchao": "torchao", "torch": "torch", "jax": "jax"}
MODULES |= {"onnxruntime": "onnxruntime", "gfloat": "gfloat", "triton": "triton"}
MODULES |= {"modelopt": "modelopt", "mlx": "mlx.core"}


def shell(command, folder, **options):
    words = set(re.split(r"[\s=]", command))
    for name in words & MODULES.keys():
        pytest.importorskip(MODULES[name])
    for name in words & {"cmake", "cc", "iverilog", "make"}:
        tool(name)
    if re.search(r"^lit |\bmlir-|\bcheck mlir ", command):
        llvm_tool("mlir-opt")
    status = int(found[1]) if (found := re.search(r"# exits (\d)", command)) else 0
    options = {"status": status, "env": ENVIRONMENT} | options
    return run("sh", "-c", command, cwd=folder, **options).stdout


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def page_id(page):
    return str(page.relative_to(ROOT))


def first_missing(shown, printed):
    """The first line shown that is not printed after the one before it, or None."""
    remaining = iter(printed)
    return next((line for line in shown if line not in ("...", "") and line not in remaining), None)


def run_python(source, folder):
    script = folder / "example.py"
    script.write_text(source)
    runner = ("-m", "pytest") if "\ndef test_" in source else ()
    if "import torch" in source:
        pytest.importorskip("torch")
    run(sys.executable, *runner, script, cwd=folder)


def run_console(text, folder):
    for session in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, *shown = session.splitlines()
        printed = shell(command, folder)
        assert first_missing(shown, printed.splitlines()) is None, f"{command}\n{printed}"


def prose(page):
    return ANY_BLOCK.sub("", page.read_text())


def anchors(page):
    """The headings' anchors, as GitHub spells them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=page_id
)
def test_commands(page, folder):
    for indent, language, text in BLOCK.findall(page.read_text()):
        lines = [line.removeprefix(indent) for line in text.replace("\\\n", "").splitlines()]
        if language == "python":
            run_python("\n".join(lines), folder)
        elif language == "console":
            run_console("\n".join(lines), folder)
        else:
            for line in lines:
                shell(line, folder)


def test_a_console_block_is_held_to_its_order_and_its_exit_status(tmp_path):
    run_console("$ seq 3; false  # exits 1\n1\n...\n3", tmp_path)
    for wrong in ("$ seq 3\n3\n1", "$ seq 3\n1\n1", "$ seq 3\n4", "$ false", "$ true  # exits 1"):
        with pytest.raises(AssertionError):
            run_console(wrong, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links(page):
    for target, anchor in LINK.findall(prose(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            assert anchors(path).count(anchor) == 1, f"{target}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_only_tables_have_long_lines(page):
    lines = page.read_text().splitlines()
    assert [line for line in lines if len(line) > 120 and not line.startswith("|")] == []


def test_the_readme_lists_every_page():
    table = prose(ROOT / "README.md").partition("## Manual")[2]
    listed = re.findall(r"\]\((docs/.*?)\)", table)
    assert sorted(listed) == sorted(map(page_id, MANUAL))


def test_the_option_tables_are_current():
    script = runpy.run_path(str(ROOT / "docs/option_tables.py"))
    page = script["PAGE"].read_text()
    assert script["with_current_tables"](page) == page, "run `make docs`"
    with pytest.raises(ValueError, match="needs a table of options for explain"):
        script["with_current_tables"](page.replace("<!-- options explain -->", ""))


def test_every_switch_is_listed_with_its_named_values():
    families = ("docs/families/accumulate.md", "docs/families/arithmetic.md")
    pages = ("docs/reference/profiles.md", *families)
    text = "\n".join((ROOT / page).read_text() for page in pages)
    tables = (rest.split("\n\n")[0] for rest in text.split("| Switch |")[1:])
    listed = {}
    for row in re.findall(r"^\| `.*", "\n".join(tables), re.MULTILINE):
        _, names, _, own, _ = row.split("|")
        values = set(re.findall(r"`(\w+)`", own))
        listed |= dict.fromkeys(re.findall(r"`(\w+)`", names), values)
    assert listed == {
        name: {each.spelling(value) for value in each.choices if type(value) not in NUMBERS}
        for name, each in SWITCHES.items()
    }


@pytest.mark.slow
def test_the_github_workflows_own_steps(folder):
    workflow = yaml.safe_load((folder / "examples/ci/github-actions.yml").read_text())
    for job in workflow["jobs"].values():
        (step,) = (each for each in job["steps"] if each.get("run", "").startswith("fpconform"))
        for shard in job.get("strategy", {"matrix": {"shard": [None]}})["matrix"]["shard"]:
            command = step["run"].replace("${{ matrix.shard }}", str(shard))
            shell(command, folder, env=ENVIRONMENT | workflow["env"])
    assert 'failures="0"' in (folder / "junit.xml").read_text()
