"""Declared instructions against a lane-by-lane implementation, right and with planted faults."""

import numpy as np
import pytest

from families.own.declaring import INSTRUCTIONS, declare
from fpconform import InputError, Match, check_backend, expected, tables
from naive import NAN, UNSPECIFIED
from naive.own import Unit, backend
from support import one_in, slow


@pytest.fixture
def declared(tmp_path):
    return lambda name: declare(tmp_path / f"acme.{name}.toml", INSTRUCTIONS[name])


def in_naive_terms(want):
    def answer(bits, match, other):
        if match == Match.EITHER:
            return frozenset((bits, other))
        return {Match.ANY_NAN: NAN, Match.UNSPECIFIED: UNSPECIFIED}.get(match, bits)

    rows = zip(want.bits.tolist(), want.match.tolist(), want.other.tolist(), strict=True)
    return [list(map(answer, *row)) for row in rows]


@pytest.mark.parametrize("name", INSTRUCTIONS)
def test_the_model_agrees_on_its_own_inputs_and_on_random_words(declared, name):
    path, generator = declared(name), np.random.default_rng(0)
    for case, operands, _ in tables(suite="edges", op=path):
        for key, words in operands.items():
            noise = generator.integers(1 << 32, size=(40, *words.shape[1:]), dtype=np.uint32)
            operands[key] = np.concatenate([words[:: len(words) // 100 + 1], noise])
        want = expected(path, case.src, case.dst, index=case.index, **operands)
        operands.pop("seed", None)
        assert in_naive_terms(want) == Unit(INSTRUCTIONS[name], case).lanes(**operands)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pack", "bytes", "zeroing", "halves", "seeded"])
def test_a_right_unit_passes(declared, name, tmp_path):
    profile = tmp_path / "one-bit.toml"  # The naive unit reads only the seed's top bit.
    profile.write_text('extends = "ocp"\nseed_rule = "either"\nseed_bits = 1')
    select = {
        "suite": "edges",
        "op": declared(name),
        "profile": profile if name == "seeded" else None,
    }
    report = check_backend(backend(INSTRUCTIONS[name]), **select)
    assert {case["status"] for case in report.cases} == {"pass"}, report


FAULTS = [
    ("nibbles", "neighbours swapped"),
    ("unpack", "neighbours swapped"),
    ("unpack", "first element in the high bits"),
    ("crossing", "first element everywhere"),
    ("bytes", "source packed tightly"),
    ("crossing", "last lane rounds ties away"),
    ("unpack", "source index ignored"),
    ("unpack", "index counts elements"),
    ("unpack", "source indices 1 and 2 swapped"),
    ("unpack", "scale index ignored"),
    ("unpack", "scale indices 1 and 2 swapped"),
    ("nibbles", "destination indices 1 and 2 swapped"),
    ("zeroing", "destination index ignored"),
    ("zeroing", "written everywhere"),
    ("pack", "written everywhere"),
    ("pack", "old zeroed"),
    ("halves", "old zeroed"),
    ("pack", "ORed into old"),
    ("pack", "ANDed into old"),
    ("nibbles", "old from the selected group"),
    ("pack", "kept NaN made zero"),
    ("bytes", "a scale byte for each element"),
    ("bytes", "whole scale word"),
    ("unpack", "scale 0 as 1"),
    ("unpack", "scale 255 as 254"),
    ("nibbles", "scale 0 as 1"),
    ("nibbles", "scale rounded"),
    ("nibbles", "scale's sign used"),
]


@pytest.mark.parametrize(("name", "fault"), one_in(2, FAULTS))
def test_even_the_edges_catch_a_fault_at_each_index_that_has_it(declared, name, fault):
    table, caught = INSTRUCTIONS[name], []
    for case, operands, want in tables(suite="edges", op=declared(name)):
        right, wrong = Unit(table, case), Unit(table, case, fault)
        same_place = "ind" in fault and wrong.chosen == right.chosen
        if fault == "index counts elements":
            same_place = right.chosen["source"] == 0
        if not same_place:
            caught.append(not want.accepts(wrong(**operands)).all())
    assert caught
    assert all(caught)


@pytest.mark.parametrize(
    ("name", "fault", "cause"),
    [
        ("pack", "neighbours swapped", "swapped elements"),
        slow("pack", "destination index ignored", "wrong index: used index 0"),
        slow("pack", "old zeroed", "clobbered old bits"),
        slow("pack", "ORed into old", "result ORed into the old bits"),
        slow("pack", "written everywhere", "result written to every group"),
    ],
)
def test_a_fault_is_named(declared, name, fault, cause):
    report = check_backend(backend(INSTRUCTIONS[name], fault), suite="edges", op=declared(name))
    causes = [failure["cause"] for failure in report.cases[-1]["failures"]]
    assert causes
    assert all(each.startswith(cause) for each in causes)


def test_every_input_takes_every_position(tmp_path):
    path = declare(tmp_path / "acme.wide.toml", {"src": "e4m3fn", "dst": "f32", "elements": 8})
    ((_, operands, _),) = tables(op=path)
    codes = operands["x"].astype("<u4").view(np.uint8)
    assert (np.sort(codes, axis=0) == np.arange(256)[:, None]).all()


def test_every_scale_meets_every_code(declared):
    for case, operands, _ in list(tables(op=declared("unpack")))[::5]:
        scale = operands["scale"] >> 8 * (case.index // 4) & 255
        first = operands["x"] >> 8 * (case.index % 4) & 15
        assert len(np.unique(scale * 16 + first)) == 256 * 16


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "cvt"}, "must be like `acme.cvt_pk`"),
        ({"name": "acme.cvt-pk"}, "must be like"),
        ({"name": "ptx.cvt"}, "belongs to a built-in"),
        ({"src": None}, "src is missing"),
        ({"src": []}, "a name or a list"),
        ({"src": "f64"}, "does not fit"),
        ({"src": "i8"}, "src has i8, which is not a float"),
        ({"src": "e5m2", "dst": ["f16", "i8"]}, "dst has i8, which is not a float"),
        ({"src": ["f32", "e5m2"]}, "mixes narrow and wide"),
        ({"dst": "f16"}, "one of them must be narrow"),
        ({"src": "e4m3fn"}, "must differ"),
        ({"src": "e5m2", "scale": "e8m0"}, "not two narrow formats"),
        ({"src": "e5m2", "rounding": "stochastic"}, "no rounding stochastic"),
        ({"elements": 0}, "elements must be from 1 to 64"),
        ({"elements": 64}, "128 elements; the most is 64"),
        ({"element": 2}, "did you mean elements"),
        ({"dst_width": 7}, "dst_width must be from 8 to 32"),
        ({"index": 2}, r"\[index\]: expected a table"),
        ({"index": {"scale": 4}}, 'only with scale = "e8m0"'),
        ({"index": {"source": 16, "destination": 16}}, "256 indices"),
        ({"index": None, "unselected": "zero"}, "selects a destination"),
        ({"scale": "float"}, "unknown value of scale"),
        ({"relu": 1}, "true or false"),
    ],
)
def test_a_bad_declaration_is_refused(tmp_path, changes, message):
    path = declare(tmp_path / "acme.bad.toml", INSTRUCTIONS["pack"] | changes)
    with pytest.raises(InputError, match=f"acme.bad.toml: .*{message}"):
        tables(op=path)


def test_two_instructions_cannot_share_a_name(tmp_path):
    names = ("pack", "bytes")
    paths = [declare(tmp_path / f"{n}.toml", INSTRUCTIONS[n] | {"name": "a.b"}) for n in names]
    with pytest.raises(InputError, match=r"two different operations are named a\.b"):
        tables(op=paths)
