"""Runs tests under a plain lit configuration, like llvm-project's own."""

import re

from support import LIT, LLVM_BIN, llvm_tool, run

CONFIG = """
import glob, os, sys
import lit.formats

tools = lit_config.params["tools"]
config.name = "upstream"
config.test_format = lit.formats.ShTest(False)
config.suffixes = [".mlir", ".ll", ".s"]
config.excludes = ["Output"]
config.available_features.add(f"system-{sys.platform}")
config.available_features.add("host-supports-nvptx")
config.environment["PATH"] = tools + os.pathsep + os.environ["PATH"]
config.environment["FILECHECK_OPTS"] = "-enable-var-scope --allow-unused-prefixes=false"
config.environment["LLVM_DISABLE_SYMBOLIZATION"] = "1"
for name in ("mlir_c_runner_utils", "mlir_runner_utils", "mlir_apfloat_wrappers"):
    for path in sorted(glob.glob(f"{tools}/../lib/lib{name}.so*"), reverse=True)[:1]:
        config.substitutions.append((f"%{name}", path))
"""


def upstream_lit(folder, *arguments, tools=LLVM_BIN):
    """Each test's verdict, by its file's name, and all that lit printed."""
    llvm_tool("FileCheck")
    (folder / "lit.cfg.py").write_text(CONFIG)
    done = run(*LIT, "-v", "-j2", f"-Dtools={tools}", folder, *arguments, status=None)
    found = re.findall(r"^([A-Z]+): upstream :: (?:\S*/)?(\S+)", done.stdout, re.MULTILINE)
    assert found, done.stderr
    return {name: verdict for verdict, name in found}, done.stdout
