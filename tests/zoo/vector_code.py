"""Conversions whose lanes, loop tails or constant folders disagree with the rest."""

import numpy as np

from zoo.parts import E4M3, E5M2, case, cast, f32, fault, nearest_even, to_e4m3, truncate, widen

TO_E4M3 = case("truncf", "f32", "f8E4M3FN")
POSITION = "position-dependent: right elsewhere in a call, or in a call of another length"


@fault("Position", TO_E4M3, POSITION)
def scalar_tail_truncates(bug, x):
    body = len(x) // 16 * 16
    tail = to_e4m3(x[body:], truncate if bug else nearest_even)
    return np.concatenate([cast(f32(x[:body]), E4M3), tail])


@fault("Position", case("extf", "f8E5M2", "f16"), POSITION)
def one_lane_of_the_sign_mask_is_clear(bug, x):
    signs = np.resize(np.array([0x80] * 7 + [0 if bug else 0x80], np.uint8), len(x))
    return (x & 0x7F | x & signs).astype(np.uint16) << 8


@fault("Position", case("truncf", "f16", "f8E5M2"), POSITION)
def odd_last_element_is_not_stored(bug, x):
    out = np.zeros(len(x), np.uint8)
    count = len(x) // 2 * 2 if bug else len(x)
    out[:count] = cast(x[:count].view(np.float16), E5M2)
    return out


# A constant folder is a route of its own, with its own arithmetic.


@fault("Constants", TO_E4M3, "rounds toward zero")
def folder_skips_rounding(bug, x):
    return to_e4m3(x, truncate if bug else nearest_even)


@fault("Constants", case("extf", "f8E5M2", "f32"), "sign lost")
def folder_interns_equal_constants(bug, x):
    pool = {0: 0.0}
    values = widen(x, E5M2).tolist()
    keys = values if bug else x.tolist()
    return cast(
        np.array([pool.setdefault(*each) for each in zip(keys, values, strict=True)]), np.float32
    )
