"""JAX's casts, arithmetic and matrix products under `jit`, from raw bits to raw bits."""

from functools import cache, lru_cache, partial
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


def call_padded(function: Any, source: str, *operands: np.ndarray) -> np.ndarray:
    # XLA compiles for each length. Short calls share one, and sit at its end, in the loop's tail.
    padding = max(63 - len(operands[0]), 0)
    padded = [np.pad(bits, (padding, 0)) if padding else bits for bits in operands]
    return raw(function(*(bits.view(getattr(jnp, source)) for bits in padded)))[padding:]


def cast(x: np.ndarray, source: str, target: str) -> np.ndarray:
    return call_padded(astype(target), source, x)


@cache
def arithmetic(name: str) -> Any:
    return jax.jit(getattr(jnp, name, None) or getattr(jax.lax, name))


def elementwise(x: np.ndarray, name: str, source: str, y: np.ndarray | None = None) -> np.ndarray:
    return call_padded(arithmetic(name), source, *(bits for bits in (x, y) if bits is not None))


def lower_constant(x: np.ndarray, source: str, target: str) -> Any:
    value = x.view(getattr(jnp, source))
    return jax.jit(lambda: astype(target)(value)).lower()


def cast_constant(x: np.ndarray, source: str, target: str) -> np.ndarray:
    """The operand is part of the program, so XLA's constant folder converts it."""
    return raw(lower_constant(x, source, target).compile()())


@lru_cache(maxsize=1)
def jitted(name: str, x_type: str, y_type: str, target: str) -> Any:
    """A product that contracts the last axis of both operands, so that neither is transposed.

    Only the latest is cached, since XLA keeps a program of a megabyte for each shape.
    """
    options = {
        "dimension_numbers": (((1,), (1,)), ((), ())),
        "preferred_element_type": getattr(jnp, target),
    }
    return jax.jit(partial(getattr(jax.lax, name), **options))


def dot(x: np.ndarray, y: np.ndarray, x_type: str, y_type: str, target: str) -> np.ndarray:
    function = jitted("dot", x_type, y_type, target)
    return raw(function(x.view(getattr(jnp, x_type)), y.view(getattr(jnp, y_type))))


def scaled_dot(
    x: np.ndarray,
    y: np.ndarray,
    scale: np.ndarray,
    y_scale: np.ndarray,
    x_type: str,
    y_type: str,
    scale_type: str,
    target: str,
) -> np.ndarray:
    result = jitted("scaled_dot", x_type, y_type, target)(
        x.view(getattr(jnp, x_type)),
        y.view(getattr(jnp, y_type)),
        lhs_scale=scale.view(getattr(jnp, scale_type)),
        rhs_scale=y_scale.view(getattr(jnp, scale_type)),
    )
    return raw(result)
