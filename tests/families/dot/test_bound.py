"""The bound holds for any order and any way of rounding, and is narrow enough to be of use."""

import random
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, floor, trunc

import ml_dtypes
import numpy as np
import pytest

import naive
from families.dot.tables import reals
from fpconform import Match, check_backend, expected
from fpconform.catalog.registry import find_case
from fpconform.harness.shapes import Shape, extents, spread
from naive.dot import exponent, least_normal
from support import one_in

ROWS = 5


@dataclass
class Adder:
    """It keeps `precision` bits, and loses all that it may by `cut`."""

    precision: int
    cut: object
    dice: random.Random

    def on_grid(self, value, size, precision=None):
        grid = Fraction(2) ** (exponent(size) + 1 - (precision or self.precision))
        return self.cut(value / grid) * grid

    def add(self, terms):
        """Each term is its value and the size by which it is aligned."""
        terms = [term for term in terms if term[0]]
        self.dice.shuffle(terms)
        group = self.dice.choice([2, 2, 3, 16, 32])
        as_a_chain = self.dice.random() < 0.5
        while terms:
            some, terms = terms[:group], terms[group:]
            largest = max(size for _, size in some)
            total = sum(self.on_grid(value, largest) for value, _ in some)
            total = total and self.on_grid(total, abs(total))
            if not terms:
                return total
            terms.insert(0 if as_a_chain else len(terms), (total, abs(total)))
            terms = [term for term in terms if term[0]]
        return Fraction(0)


def in_f32(value):
    return Fraction(float(np.float32(float(value))))


def scaling_first(adder, terms, block):
    products = [in_f32(x * scale) * in_f32(y * y_scale) for (x, y, scale, y_scale), _ in terms]
    sizes = [size * factors[2] * factors[3] for factors, size in terms]
    return adder.add(list(zip(products, sizes, strict=True)))


def scaling_each_part(adder, terms, block):
    step, parts = adder.dice.choice([16, block]), []
    for start in range(0, len(terms), step):
        some = terms[start : start + step]
        total = adder.add([(factors[0] * factors[1], size) for factors, size in some])
        parts.append(in_f32(total * in_f32(some[0][0][2] * some[0][0][3])))
    return adder.add([(part, abs(part)) for part in parts])


def rescaling_the_sum(adder, terms, block):
    total, last = Fraction(0), Fraction(1)
    for start in range(0, len(terms), block):
        some = terms[start : start + block]
        scale = in_f32(some[0][0][2] * some[0][0][3])
        total, last = in_f32(total * in_f32(last / scale)), scale
        products = [(factors[0] * factors[1], size) for factors, size in some]
        total = adder.add([(total, abs(total)), *products])
    return in_f32(total * last)


def random_operands(case, length, numbers):
    """Rows of one sign or of both, dense or sparse, over a few binades or over all."""
    operands = {}
    for name, column in case.layout.operands.items():
        size, kind = extents(column.axes, Shape(ROWS, ROWS, length)), column.format
        if name.endswith("scale"):
            one, binade = kind.bias << kind.mantissa_bits, 1 << kind.mantissa_bits
            codes = numbers.integers(one - 3 * binade, one + 3 * binade, size)
        else:
            least = numbers.integers(kind.largest, size=(ROWS, 1))
            codes = numbers.integers(least, kind.largest + 1, size)
            codes *= numbers.random(size) < numbers.choice([0.2, 1], (ROWS, 1))
            codes |= kind.sign_mask * (numbers.random(size) < numbers.choice([0, 0.5], (ROWS, 1)))
        operands[name] = codes.astype(column.dtype)
    return operands


def terms_of(case, operands, row, column):
    factors = []
    for name, own, place in zip(
        ("x", "y", "scale", "y_scale"), "xyxy", (row, column) * 2, strict=True
    ):
        if layout := case.layout.operands.get(name):
            codes = spread(operands[name], layout.axes, operands[own].shape)[place]
            factors.append(list(map(Fraction, reals(codes, layout.format.name))))
        else:
            factors.append([Fraction(1)] * len(factors[0]))
    least = least_normal(naive.FORMATS[case.source.name])
    return [
        (term, max(abs(term[0]), least) * max(abs(term[1]), least))
        for term in zip(*factors, strict=True)
    ]


@pytest.mark.parametrize(
    ("op", "src", "precision"),
    one_in(
        4,
        [
            (op, src, precision)
            for op, src in [
                ("dot", "e4m3fn"),
                ("dot", "e5m2"),
                ("mx.dot", "e3m2"),
                ("nvfp4.dot", "e2m1"),
                ("fp8.dot.row", "e4m3fn"),
                ("fp8.dot.block", "e5m2"),
            ]
            for precision in (11, 14, 24)
        ],
    ),
)
def test_no_order_split_or_rounding_leaves_the_bound(op, src, precision):
    case = find_case(op, src, "f32")
    case = replace(case, profile=case.profile.extend("own", "", accumulator_bits=precision))
    numbers, dice, used = np.random.default_rng(precision), random.Random(0), []
    styles = [scaling_first, scaling_each_part]
    if op.startswith("fp8"):
        styles.append(rescaling_the_sum)
    for length in (3, 32, 144):
        operands = random_operands(case, length, numbers)
        answer = case.evaluate(operands)
        lows, highs = reals(answer.bits, "f32"), reals(answer.other, "f32")
        for place in np.ndindex(answer.bits.shape):
            terms, low = terms_of(case, operands, *place), lows[place]
            high = highs[place] if answer.match[place] == Match.WITHIN else low
            for cut in (floor, ceil, dice.choice([trunc, round])):
                adder = Adder(precision, cut, dice)
                got = in_f32(dice.choice(styles)(adder, terms, case.operation.block or length))
                assert low <= got <= high or answer.match[place] == Match.UNSPECIFIED
                used += [abs(2 * got - low - high) / (high - low)] if high > low else []
    # Sums of the shortest formats fit 24 bits.
    assert precision == 24 or max(used) > 0.05, "the bound is far wider than these adders need"


@pytest.mark.parametrize(("bits", "limit"), [(14, 0.15), (24, 0.0005)])
@pytest.mark.parametrize("op", ["dot", "fp8.dot.tensor"])
def test_the_bound_is_narrow_on_gaussian_data(op, bits, limit, tmp_path):
    (profile := tmp_path / "own.toml").write_text(f'extends = "ocp"\naccumulator_bits = {bits}')
    x, y = np.random.default_rng(0).standard_normal((2, 64, 128)).astype(ml_dtypes.float8_e4m3fn)
    scales = {} if op == "dot" else {"scale": 0.3, "y_scale": 0.7}
    want = expected(op, "e4m3fn", "f32", x, y=y, profile=profile, **scales)
    low, high = reals(want.bits, "f32"), reals(want.other, "f32")
    ranges = want.match == Match.WITHIN
    assert (want.match != Match.UNSPECIFIED).all()
    assert (high - low)[ranges].max(initial=0) / 2 < limit * np.sqrt(np.mean(low**2))


def test_the_summary_says_how_wide_the_ranges_were(tmp_path):
    def backend(case, x, y):
        with np.errstate(invalid="ignore"):
            return np.float32(reals(x, case.src) @ reals(y, case.src2).T)

    (profile := tmp_path / "own.toml").write_text('extends = "ocp"\naccumulator_bits = 20')
    selection = {"op": "dot", "src": "e4m3fn", "src2": "e4m3fn", "dst": "f32", "suite": "smoke"}
    usual, strict = (check_backend(backend, **selection, profile=own) for own in ("ocp", profile))
    assert usual
    assert strict
    assert 0 < strict.cases[0]["width"] < usual.cases[0]["width"] / 10
    assert f"{100 * usual.cases[0]['width']:.2g}% either way" in str(usual)
