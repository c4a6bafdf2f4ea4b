"""Runs tests under a plain lit configuration, like llvm-project's own."""

import re

from support import LIT, LLVM_BIN, ROOT, llvm_tool, run

CONFIG = (ROOT / "golden/upstream/lit.cfg").read_text()


def upstream_lit(folder, *arguments, tools=LLVM_BIN):
    """Each test's verdict, by its file's name, and all that lit printed."""
    llvm_tool("FileCheck")
    (folder / "lit.cfg.py").write_text(CONFIG)
    done = run(*LIT, "-v", "-j2", f"-Dtools={tools}", folder, *arguments, status=None)
    found = re.findall(r"^([A-Z]+): upstream :: (?:\S*/)?(\S+)", done.stdout, re.MULTILINE)
    assert found, done.stderr
    return {name: verdict for verdict, name in found}, done.stdout
