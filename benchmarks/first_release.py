"""The first release, as a peer. It needs a clone that has the commit."""

import os
import subprocess
import sys
from pathlib import Path

COMMIT = "412799c"


def install(scratch: Path) -> list[str]:
    """Install it in `scratch`, with this environment's dependencies. Returns its command."""
    archive, site = scratch / "release.tar.gz", scratch / "release"
    root = Path(__file__).parent.parent
    packing = ["git", "archive", "--prefix=fpconform/", "-o", os.fspath(archive), COMMIT]
    subprocess.run(packing, cwd=root, check=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, "--target", site, archive], check=True)
    return ["env", f"PYTHONPATH={site}", sys.executable, "-m", "fpconform"]
