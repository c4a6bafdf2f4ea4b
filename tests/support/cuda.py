"""CUDA 13.5, which has all of PTX's conversions. A CUDA build of torch pins an older toolkit."""

import os
from pathlib import Path

import pytest

from support import ROOT


def cuda_13_5():
    """Its CUDA_HOME, or a skip."""
    home = Path(os.environ.get("FPCONFORM_CUDA_13_5", ROOT / ".toolchains/cuda-13.5/nvidia/cu13"))
    if not (home / "bin/nvcc").exists():
        pytest.skip("run `make cuda-13.5`")
    return home
