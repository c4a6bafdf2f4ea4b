"""What the tests of mlir-amdgpu and of its reproducer share."""

import shlex

from support import llvm_tool

# The operation, its types, a profile and any index.
ONE_OF_EACH = [
    ("extf", "f8E5M2FNUZ", "f16", "gfx942"),
    ("truncf", "bf16", "f8E5M2", "gfx1200-fp16-ovfl"),
    ("convert", "f8E5M2", "f8E4M3FN", "gfx950"),
    ("scaling_extf", "f4E2M1FN", "bf16", "gfx950"),
    ("scaling_truncf", "f32", "f4E2M1FN", "gfx950"),
    ("amdgpu.ext_packed_fp8", "f8E4M3FNUZ", "f32", "gfx942", 2),
    ("amdgpu.ext_packed_fp8.pair", "f8E5M2", "f32", "gfx1200", 1),
    ("amdgpu.packed_trunc_2xfp8", "f32", "f8E4M3FN", "gfx1250", 1),
    ("amdgpu.packed_stoch_round_fp8", "f32", "f8E5M2", "gfx950", 3),
    ("amdgpu.scaled_ext_packed", "f4E2M1FN", "f16", "gfx950", 2),
    ("amdgpu.packed_scaled_trunc", "bf16", "f8E4M3FN", "gfx950", 1),
    ("amdgpu.scaled_ext_packed32", "f6E3M2FN", "bf16", "gfx950"),
    ("amdgpu.packed_scaled_trunc32", "f32", "f6E2M3FN", "gfx950"),
    ("amdgpu.packed_scaled_stoch_round32", "f16", "f6E3M2FN", "gfx950"),
    ("amdgpu.scaled_ext_packed8", "f8E4M3FN", "f32", "gfx1250", 6),
    ("amdgpu.scaled_ext_packed16", "f6E2M3FN", "f16", "gfx1250", 5),
    ("amdgpu.scaled_ext_fp8", "f8E5M2", "f32", "gfx950", 2),
    ("amdgpu.scaled_ext_fp8.f16", "f8E4M3FN", "f16", "gfx950", 6),
    ("amdgpu.scaled_stoch_round_fp8", "bf16", "f8E5M2", "gfx950", 1),
    ("amdgpu.packed_scaled_stoch_round", "f32", "f4E2M1FN", "gfx950", 3),
    ("amdgpu.packed_scaled_trunc8", "f16", "f4E2M1FN", "gfx1250"),
    ("amdgpu.packed_scaled_trunc16", "f32", "f6E3M2FN", "gfx1250"),
    ("amdgpu.packed_scaled_stoch_round8", "bf16", "f8E4M3FN", "gfx1250"),
    ("amdgpu.packed_scaled_stoch_round16", "f16", "f6E2M3FN", "gfx1250"),
    ("amdgpu.ext_packed_fp8.f16", "f8E5M2", "f16", "gfx1250", 2),
    ("amdgpu.ext_packed_fp8.pair.f16", "f8E4M3FN", "f16", "gfx1250"),
    ("amdgpu.packed_trunc_2xfp8.f16", "f16", "f8E4M3FN", "gfx1250-fp16-ovfl"),
    ("amdgpu.packed_stoch_round_fp8.f16", "f16", "f8E5M2", "gfx1250", 1),
    ("amdgpu.ext_packed_fp8.e5m3", "f8E5M3FNU", "f32", "gfx1250", 3),
    ("amdgpu.packed_trunc_2xfp8.e5m3", "f32", "f8E5M3FNU", "gfx1250", 1),
    ("amdgpu.packed_stoch_round_fp8.e5m3", "f32", "f8E5M3FNU", "gfx1250", 2),
]


def edited_llvm(folder, script):
    """An installation whose LLVM IR goes through a sed script."""
    folder.mkdir()
    for name in ("mlir-opt", "llc", "lli", "FileCheck"):
        (folder / name).symlink_to(llvm_tool(name))
    real = shlex.quote(str(llvm_tool("mlir-translate")))
    wrapper = folder / "mlir-translate"
    wrapper.write_text(f'#!/bin/sh\n{real} "$@" | sed -E {shlex.quote(script)}\n')
    wrapper.chmod(0o755)
    return folder
