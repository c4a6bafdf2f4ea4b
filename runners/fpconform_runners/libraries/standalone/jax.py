"""JAX's `astype` under `jit`, from raw bits to raw bits."""

from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)  # Otherwise f64 silently means f32.


@cache
def astype(target: str) -> Any:
    return jax.jit(lambda value: value.astype(getattr(jnp, target)))


def raw(result: Any) -> np.ndarray:
    return np.asarray(result).view(f"u{result.dtype.itemsize}")


def cast(x: np.ndarray, source: str, target: str) -> np.ndarray:
    # XLA compiles for each length. Short calls share one, and sit at its end, in the loop's tail.
    padding = max(63 - len(x), 0)
    padded = np.concatenate([np.zeros(padding, x.dtype), x]) if padding else x
    return raw(astype(target)(padded.view(getattr(jnp, source))))[padding:]


def lower_constant(x: np.ndarray, source: str, target: str) -> Any:
    value = x.view(getattr(jnp, source))
    return jax.jit(lambda: astype(target)(value)).lower()


def cast_constant(x: np.ndarray, source: str, target: str) -> np.ndarray:
    """The operand is part of the program, so XLA's constant folder converts it."""
    return raw(lower_constant(x, source, target).compile()())
