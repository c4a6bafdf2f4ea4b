"""The compressors of compressed-tensors, on the CPU, with scales from each block's extremes."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from fpconform_runners.common.adapted import FP8_TILES, adapt, joined
from fpconform_runners.common.extras import deferred, needs_extra, versions

with needs_extra("compressed-tensors"):
    import torch
library = deferred("compressed-tensors", "compressed_tensors")

torch.set_num_threads(1)  # -j decides how many cores are used.

_FP8_STRATEGIES: dict[str, dict[str, Any]] = {
    "tensor": {"strategy": "tensor"},
    "row": {"strategy": "channel"},
    "1x128": {"strategy": "group", "group_size": 128},
    "128x128": {"strategy": "block", "block_structure": [128, 128]},
}
_FORMATS = {
    "MXFP4": "mxfp4-pack-quantized",
    "MXFP6A16": "mxfp6-pack-quantized",
    "MXFP8": "mxfp8-quantized",
    "NVFP4": "nvfp4-pack-quantized",
}


def compress(x: Any, tensor_scale: Any = None, *, name: str) -> tuple[Any, Any]:
    """`name` is a preset scheme's, or an FP8 recipe's."""
    compressor, scheme = _compressor(name)
    state = {"weight": x, **_global_scale(tensor_scale)}
    extremes = _extremes(x, *FP8_TILES.get(name, (1, scheme.weights.group_size)))
    state["weight_scale"], _ = library().quantization.utils.calculate_qparams(
        *extremes, scheme.weights, state.get("weight_global_scale")
    )
    state = compressor.compress(state, scheme)
    if name in FP8_TILES:
        return state["weight"], state["weight_scale"].float()
    data = state[_data_name(scheme)]
    if scheme.weights.num_bits == 6:
        data = _regrouped(data, 8, 6)
    return data, state["weight_scale"]


def decompress(x: Any, scale: Any, tensor_scale: Any = None, *, name: str) -> Any:
    compressor, scheme = _compressor(name)
    if scheme.weights.num_bits == 6:
        x = _regrouped(x, 6, 8)
    elif scheme.weights.num_bits == 4:
        x = x.view(torch.uint8)
    if scale.dtype == torch.float8_e8m0fnu:
        scale = scale.view(torch.uint8)
    state = {_data_name(scheme): x, "weight_scale": scale, **_global_scale(tensor_scale)}
    return compressor.decompress(state, scheme)["weight"]


def _compressor(name: str) -> tuple[Any, Any]:
    schemes, find = library().quantization, library().BaseCompressor.get_value_from_registry
    if name in _FORMATS:
        return find(_FORMATS[name]), schemes.preset_name_to_scheme(name, ["Linear"])
    weights = schemes.QuantizationArgs(num_bits=8, type="float", **_FP8_STRATEGIES[name])
    return find("float-quantized"), schemes.QuantizationScheme(targets=["Linear"], weights=weights)


def _data_name(scheme: Any) -> str:
    return "weight_packed" if scheme.weights.num_bits < 8 else "weight"


def _global_scale(tensor_scale: Any) -> dict[str, Any]:
    """The library's global scale is the reciprocal of the tensor scale."""
    return {} if tensor_scale is None else {"weight_global_scale": 1 / tensor_scale.flatten()}


def _extremes(x: Any, rows: int, columns: int) -> tuple[Any, Any]:
    """Each tile's minimum and maximum, in the weight's type, like the library's observers."""
    rows, columns = rows or x.shape[0], columns or x.shape[1]
    padded = torch.nn.functional.pad(x, (0, -x.shape[1] % columns, 0, -x.shape[0] % rows))
    tiles = padded.unflatten(1, (-1, columns)).unflatten(0, (-1, rows))
    return tiles.amin((1, 3)), tiles.amax((1, 3))


def _regrouped(words: Any, width: int, new_width: int) -> Any:
    """Each row's stream of bits, cut into words of another width. FP6 lies four to three bytes."""
    bits = np.unpackbits(words.numpy()[..., None], axis=2, count=width, bitorder="little")
    groups = bits.reshape(len(words), -1, new_width)
    return torch.from_numpy(np.packbits(groups, axis=2, bitorder="little")[..., 0])


def _parts() -> Iterator[Any]:
    # The scheme, its quantiser's recipe, its elements, and the multiple that K must be.
    schemes = [
        ("MXFP4", "mx.even", "e2m1", 32),
        ("MXFP6A16", "mx.even", "e2m3", 32),
        # This is only the closest rule, since the library rounds amax as for FP4.
        ("MXFP8", "mx.rceil", "e4m3fn", 32),
        ("NVFP4", "nvfp4", "e2m1", 16),
        *((name, f"fp8.{name}", "e4m3fn", 128 if name == "1x128" else 1) for name in FP8_TILES),
    ]
    for name, recipe, element, k in schemes:
        quantiser, dequantiser = partial(compress, name=name), partial(decompress, name=name)
        yield adapt(quantiser, op=f"tensor.quantize.{recipe}", dst=element, multiples={"k": k})
        # FP8 comes back in its scales' type, and the others always as bf16.
        wide = "f32" if name in FP8_TILES else "bf16"
        inverse = f"tensor.dequantize.{'mx' if recipe.startswith('mx.') else recipe}"
        yield adapt(dequantiser, op=inverse, src=element, dst=wide, multiples={"k": k})


backend = joined("compressed-tensors", _parts(), versions("compressed-tensors", "torch"))
