"""MMA-Sim's bit-exact models of tensor cores, as backends, give every specified answer."""

from importlib import import_module
from itertools import product
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from fpconform import Match, check_backend, expected
from fpconform_runners.ml_dtypes_backend import TYPES

pytestmark = pytest.mark.slow

PTX = {
    "f8E4M3FN": "e4m3",
    "f8E5M2": "e5m2",
    "f6E2M3FN": "e2m3",
    "f6E3M2FN": "e3m2",
    "f4E2M1FN": "e2m1",
}
FP8 = {name: PTX[name] for name in ("f8E4M3FN", "f8E5M2")}
FP4 = {"f4E2M1FN": "e2m1"}
FNUZ = {"f8E4M3FNUZ": "fp8", "f8E5M2FNUZ": "bf8"}
TERMS_AT_ONCE = 1 << 17


class Unit(NamedTuple):
    op: str
    model: str
    chip: str
    instruction: str
    formats: dict
    results: tuple = ("f32",)
    step: int = 32


BOTH, SM120 = ("f32", "f16"), "RTX Blackwell"
SCALED = "nv_ptx.MMABlockScale"
UNITS = {
    "ada": Unit("dot", "nv_ptx.MMA", "Ada Lovelace", "m16n8k32.{d}.{a}.{b}.{d}", FP8, BOTH),
    "hopper": Unit("dot", "nv_ptx.WGMMA", "Hopper", "m64n8k32.{d}.{a}.{b}", FP8, BOTH),
    "blackwell": Unit(
        "dot", "nv_ptx.MMA", SM120, "m16n8k32.kind::f8f6f4.{d}.{a}.{b}.{d}", PTX, BOTH
    ),
    "cdna3": Unit("dot", "amd.MFMA", "CDNA3", "{d}_16x16x32_{a}_{b}", FNUZ),
    "mxf8f6f4": Unit(
        "mx.dot", SCALED, SM120, "m16n8k32.kind::mxf8f6f4.block32.{d}.{a}.{b}.{d}.ue8m0", PTX
    ),
    "mxf4": Unit(
        "mx.dot", SCALED, SM120, "m16n8k64.kind::mxf4.block32.{d}.{a}.{b}.{d}.ue8m0", FP4, step=64
    ),
    "nvf4": Unit(
        "nvfp4.dot",
        SCALED,
        SM120,
        "m16n8k64.kind::mxf4nvf4.block16.{d}.{a}.{b}.{d}.ue4m3",
        FP4,
        step=64,
    ),
}


def model_of(unit, case):
    pytest.importorskip("mmasim")
    # The threads of several test processes would starve each other.
    pytest.importorskip("torch").set_num_threads(1)
    package, kind = unit.model.split(".")
    names = {"a": unit.formats[case.src], "b": unit.formats[case.src2], "d": case.dst}
    make = getattr(import_module(f"mmasim.{package}.sim"), kind)
    return make(unit.chip, unit.instruction.format(**names))


def as_backend(unit):
    torch = pytest.importorskip("torch")

    def in_steps(codes, steps, width):
        return np.pad(codes, ((0, 0), (0, steps * width - codes.shape[1]))).reshape(
            -1, steps, width
        )

    def elements(codes, name, steps, dtype):
        codes = in_steps(codes, steps, unit.step)
        if unit.step == 64:
            codes = codes[..., 0::2] << 4 | codes[..., 1::2]
        elif name in FP4:
            codes = codes << 2
        return torch.from_numpy(codes).view(dtype)

    def backend(case, x, y, **scales):
        model = model_of(unit, case)
        steps = -(-x.shape[1] // unit.step)
        sides = [
            elements(x, case.src, steps, model.a_type),
            elements(y, case.src2, steps, model.b_type),
        ]
        for name in ("scale", "y_scale") if scales else ():
            codes = in_steps(scales[name], steps, unit.step * scales[name].shape[1] // x.shape[1])
            sides.append(torch.from_numpy(codes).view(model.s_type))

        results = []
        for some in torch.arange(len(x) * len(y)).split(TERMS_AT_ONCE // unit.step):
            rows = [some // len(y), some % len(y)] * 2
            total = torch.zeros(len(some), dtype=model.d_type)
            for step in range(steps):
                a, b, *both = (side[:, step][row] for side, row in zip(sides, rows, strict=False))
                total = model.dpa(a, b, total, *both)
            results.append(total)
        values = torch.cat(results).reshape(len(x), len(y)).numpy()
        return values.view(f"u{values.itemsize}")

    return backend


def selections():
    """Every input of every case takes half an hour, so CI has a sample of the formats."""
    for name, unit in UNITS.items():
        for number, formats in enumerate(product(unit.formats, unit.formats, unit.results)):
            if number % 3 == 1:
                yield pytest.param(name, *formats, "edges")
            marks = [pytest.mark.long] if number else []
            yield pytest.param(name, *formats, "exhaustive", marks=marks)


def passes(backend, **selection):
    (case,) = check_backend(backend, **selection).cases
    assert case["status"] == "pass", case["failures"][:3] or case["reason"]
    assert not case.get("declined_shapes")
    return case


@pytest.mark.parametrize(("name", "src", "src2", "dst", "suite"), list(selections()))
def test_a_unit_gives_every_specified_answer(name, src, src2, dst, suite):
    unit = UNITS[name]
    # Into f16 these units add in f16, as their own profiles declare.
    profile = name if dst == "f16" else "ocp"
    passes(as_backend(unit), op=unit.op, src=src, src2=src2, dst=dst, suite=suite, profile=profile)


@pytest.mark.parametrize("length", [32, 128, 1024])
@pytest.mark.parametrize("name", UNITS)
def test_a_unit_stays_within_the_bound_on_gaussian_data(name, length):
    unit, random = UNITS[name], np.random.default_rng(length)
    src = next(iter(unit.formats))
    x, y = (2 * random.standard_normal((2, 24, length))).astype(TYPES[src]).view(np.uint8)
    operands = {"x": x, "y": y}
    if unit.op != "dot":
        block, codes = (32, (120, 134)) if unit.op == "mx.dot" else (16, (16, 100))
        scales = random.integers(*codes, (2, 24, length // block), np.uint8)
        operands |= {"scale": scales[0], "y_scale": scales[1]}
    got = as_backend(unit)(SimpleNamespace(src=src, src2=src, dst="f32"), **operands)
    for profile in {"ocp", name if name == "blackwell" else "ocp"}:
        want = expected(unit.op, src, "f32", profile=profile, **operands)
        assert (want.match != Match.UNSPECIFIED).all()
        assert want.accepts(got).all()


def as_step(unit):
    torch = pytest.importorskip("torch")

    def backend(case, x, y, addend, **scales):
        model = model_of(unit, case)
        sides = [(x << 2 if case.src in FP4 else x, model.a_type)]
        sides += [(y << 2 if case.src2 in FP4 else y, model.b_type), (addend, model.d_type)]
        sides += [(scales[name][:, None], model.s_type) for name in scales]
        return model.dpa(*(torch.from_numpy(codes).view(dtype) for codes, dtype in sides))

    return backend


def steps():
    for name in ("ada", "hopper", "blackwell", "mxf8f6f4"):
        unit = UNITS[name]
        for formats in product(unit.formats, unit.formats, unit.results):
            in_ci = formats[:2] in (("f8E4M3FN", "f8E5M2"), ("f8E5M2", "f4E2M1FN"))
            yield pytest.param(name, *formats, marks=[] if in_ci else [pytest.mark.long])


@pytest.mark.parametrize(("name", "src", "src2", "dst"), list(steps()))
def test_a_units_profile_is_its_step_bit_for_bit(name, src, src2, dst):
    unit, profile = UNITS[name], "blackwell" if name == "mxf8f6f4" else name
    selection = {"op": f"{unit.op}.accumulate", "src": src, "src2": src2, "dst": dst}
    case = passes(as_step(unit), **selection, profile=profile)
    assert case["either"] == case["within"] == 0
    assert case["unspecified"] < case["checked"] / 50
