"""PyTorch's `Tensor.to`, on the CPU."""

from typing import Any

from numpy.typing import NDArray

from fpconform_runners.frameworks import baseline_path, needs_extra, require_cast, require_rounding

with needs_extra("torch"):
    import torch

torch.set_num_threads(1)  # -j decides how many cores are used.

# torch.float4_e2m1fn_x2 is for storage only: it has no casts.
TYPES = {
    "f8E5M2": torch.float8_e5m2,
    "f8E4M3FN": torch.float8_e4m3fn,
    "f8E5M2FNUZ": torch.float8_e5m2fnuz,
    "f8E4M3FNUZ": torch.float8_e4m3fnuz,
    "f8E8M0FNU": torch.float8_e8m0fnu,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}
BITS = {1: torch.uint8, 2: torch.uint16, 4: torch.uint32, 8: torch.uint64}


def backend(case: Any, x: NDArray[Any], **operands: NDArray[Any]) -> NDArray[Any]:
    require_cast("torch", case, TYPES)
    require_rounding("torch", case, ["nearest_even"])
    source, target = TYPES[case.src], TYPES[case.dst]
    # torch warns of read-only memory, though a cast only reads.
    bits = x if x.flags.writeable else x.copy()
    value = torch.from_numpy(bits).view(source)
    result: NDArray[Any] = value.to(target).view(BITS[target.itemsize]).numpy()
    return result


backend.profile = "torch"  # type: ignore[attr-defined]
backend.baseline = baseline_path("torch")  # type: ignore[attr-defined]
