"""Formats from all over what a format file allows."""

import random

from fpconform.harness.errors import InputError
from fpconform.model.format_file import format_from_table
from fpconform.model.formats import Specials

# Around the usual ones, around both ends of f32's range, and anywhere.
BIASES = [range(-4, 24), range(-130, -90), range(110, 170), range(-256, 513)]


def own_format(exponent_bits, mantissa_bits, bias, specials="nan_all_ones", signed=True):
    table = {"exponent_bits": exponent_bits, "mantissa_bits": mantissa_bits, "bias": bias}
    name = f"own{exponent_bits}{mantissa_bits}{'s' if signed else 'u'}_{bias}".replace("-", "m")
    return format_from_table({**table, "specials": specials, "signed": signed}, name)


CORNERS = [
    own_format(4, 3, -2),
    own_format(4, 3, 20),
    own_format(4, 3, 40),
    own_format(8, 0, -256, signed=False),
    own_format(1, 7, 512, "none", signed=False),
    own_format(1, 0, 0, "none", signed=False),
    own_format(3, 0, 3, "inf_nan_negative_zero"),
]


def random_formats(count, seed=0):
    rng, formats = random.Random(seed), []
    while len(formats) < count:
        widths = rng.randint(1, 8), rng.randint(0, 7)
        bias, specials = rng.choice(rng.choice(BIASES)), rng.choice(list(Specials))
        try:
            formats.append(own_format(*widths, bias, specials.value, rng.random() < 0.7))
        except InputError:
            continue
    return formats
