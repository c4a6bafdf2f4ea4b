"""`fpconform.tables` and `Expected.accepts`, as a caller's own loop uses them."""

import ml_dtypes
import numpy as np
import pytest

from fpconform import Expected, InputError, Match, expected, tables
from support import backends, fpconform

ONE_CASE = {"op": "truncf", "src": "f32", "dst": "e4m3fn"}
ONE, MINUS_TWO, NAN = 0x3F800000, 0xC0000000, 0x7FC00000


def test_tables_are_those_of_the_vector_files(tmp_path):
    fpconform("generate", "--suite=smoke", "--dst=e2m1", "--emit=npz", "-o", tmp_path)
    files = {path.stem: path for path in tmp_path.glob("vectors/*.npz")}
    for case, operands, want in tables(suite="smoke", dst="e2m1"):
        with np.load(files.pop(case.id)) as columns:
            assert operands.keys() == columns.keys() - {"expected", "match", "other"}
            for name, values in {**operands, "expected": want.bits, "match": want.match}.items():
                assert np.array_equal(values, columns[name]), (case.id, name)
    assert files == {}


def test_a_loop_finds_the_wrong_input():
    ((case, operands, want),) = tables(**ONE_CASE)
    assert want.accepts(backends.right(case, **operands)).all()
    right = want.accepts(backends.one_input(case, **operands))
    assert operands["x"][~right].tolist() == [backends.TIE]


def test_the_operands_are_the_callers_to_change():
    ((_, operands, _),) = tables(op="extf", src="e2m1", dst="f32")
    operands["x"][:] = 0
    ((_, operands, _),) = tables(op="extf", src="e2m1", dst="f32")
    assert operands["x"].tolist() == list(range(16))


def test_a_bad_selection_raises_before_the_loop():
    with pytest.raises(InputError, match="no case matches"):
        tables(op="extf", src="f32")


def accepted(dst, x, **options):
    """Every code that is a right answer for one f32."""
    codes = np.arange(16 if dst == "e2m1" else 256, dtype=np.uint8)
    want = expected("truncf", "f32", dst, np.full(len(codes), x, np.uint32), **options)
    return Match(want.match[0]), codes[want.accepts(codes)].tolist()


def test_each_kind_of_match_accepts_its_own_codes():
    stochastic = {"rounding": "stochastic", "seed": 0}
    assert accepted("e5m2", ONE) == (Match.EXACT, [0x3C])
    assert accepted("e5m2", NAN) == (Match.ANY_NAN, [0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF])
    assert accepted("e4m3fnuz", NAN) == (Match.ANY_NAN, [0x80])
    assert accepted("e2m1", NAN) == (Match.UNSPECIFIED, list(range(16)))
    assert accepted("e5m2", ONE + 1, **stochastic) == (Match.EITHER, [0x3C, 0x3D])
    assert accepted("e4m3fn", backends.TIE, **stochastic) == (Match.EITHER, [0x7E, 0x7F, 0xFF])


def test_the_verdicts_have_the_shape_of_the_input():
    want = expected("truncf", "f32", "e5m2", [[ONE, ONE], [NAN, ONE]])
    assert want.accepts([[0x3C, 0], [0xFF, 0x3C]]).tolist() == [[True, False], [True, True]]
    assert expected("truncf", "f32", "e5m2", ONE).accepts(0x3C).tolist() is True


def test_packed_results_are_words_or_elements():
    want = expected("ptx.cvt", "f32", "e5m2", [[ONE, MINUS_TWO], [ONE, ONE]])
    verdicts = [[True, True], [True, False]]
    assert want.accepts(np.array([0x3CC0, 0x3D3C], np.uint32)).tolist() == verdicts
    assert want.accepts(np.array([[0xC0, 0x3C], [0x3C, 0x3D]], np.uint8)).tolist() == verdicts
    with pytest.raises(InputError, match="spare bits"):
        want.accepts(np.array([0x13CC0, 0x3C3C], np.uint32))


@pytest.mark.parametrize(
    ("got", "message"),
    [
        (np.zeros(1, np.uint8), r"shape \(1,\), not \(2,\)"),
        (np.zeros(2, np.uint16), "uint16, not of uint8"),
        (np.zeros(2, np.int16), "int16, not of uint8"),
        (np.zeros(2, np.float32), "float32, not of uint8"),
        (np.zeros(2, ml_dtypes.float8_e5m2), "float8_e5m2, not of uint8"),
        (np.array([2, 0x12], np.uint8), "spare bits"),
        ([2, -1], "something other than uint8"),
        ([1.0, 1.0], "something other than uint8"),
        (None, "NoneType"),
    ],
)
def test_a_malformed_answer_is_refused(got, message):
    with pytest.raises(InputError, match=message):
        expected("truncf", "f32", "e2m1", [ONE, NAN]).accepts(got)


def test_an_expected_made_by_hand_cannot_judge():
    zeros = np.zeros(1, np.uint8)
    with pytest.raises(InputError, match="knows its format's NaNs"):
        Expected(zeros, zeros, zeros).accepts(zeros)


def test_a_misspelt_keyword_is_refused_with_the_right_ones():
    with pytest.raises(TypeError, match="'ops'; use suite, op, "):
        tables(ops="extf")
