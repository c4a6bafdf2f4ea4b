"""Signed views and torch tensors, as inputs and as results."""

import numpy as np
import pytest

from fpconform import InputError, check_backend, expected
from support import backends

VALUES = [1.0, -2.0, -0.0, 448.0]
E4M3FN = [0x38, 0xC0, 0x80, 0x7E]
BF16 = [0x3F80, 0xC000, 0x8000, 0x43E0]


@pytest.mark.parametrize("bits", [16, 32, 64])
def test_a_signed_view_is_raw_bits(bits):
    x = np.array(VALUES, f"float{bits}").view(f"int{bits}")
    want = expected("truncf", f"f{bits}", "e4m3fn", x)
    assert want.bits.tolist() == E4M3FN
    codes = want.bits.view(np.int8)
    assert want.accepts(codes).all()
    assert expected("extf", "e4m3fn", f"f{bits}", codes).accepts(x).all()


def test_a_backend_may_return_a_signed_view():
    signed = backends.changed(lambda bits, x: bits.view(np.int8))
    report = check_backend(signed, op="truncf", src="f32", dst="e4m3fn")
    assert report.ok, report


@pytest.mark.parametrize("x", [[-1], np.array([-1], np.int16)], ids=["list", "wider"])
def test_any_other_negative_number_is_refused(x):
    with pytest.raises(InputError, match="raw bits are unsigned"):
        expected("extf", "e4m3fn", "f32", x)


@pytest.mark.slow  # For the import of torch.
class TestTorch:
    @pytest.fixture
    def torch(self):
        return pytest.importorskip("torch")

    def test_bf16_and_fp8_are_inputs_and_results(self, torch):
        wide = torch.tensor(VALUES, dtype=torch.bfloat16, requires_grad=True)
        narrow = wide.to(torch.float8_e4m3fn)
        narrowed = expected("truncf", "bf16", "e4m3fn", wide)
        widened = expected("extf", "e4m3fn", "bf16", narrow)
        assert (narrowed.bits.tolist(), widened.bits.tolist()) == (E4M3FN, BF16)
        assert narrowed.accepts(narrow).all()
        assert widened.accepts(wide).all()
        assert widened.accepts(wide.abs()).tolist() == [True, False, False, True]

    def test_integer_and_strided_tensors(self, torch):
        wide = torch.tensor(VALUES, dtype=torch.bfloat16)
        for x in (wide[1::2], wide.view(torch.int16)[1::2]):
            assert expected("truncf", "bf16", "e4m3fn", x).bits.tolist() == E4M3FN[1::2]

    def test_a_tensor_of_another_format_is_refused(self, torch):
        wide = torch.tensor(VALUES, dtype=torch.bfloat16)
        with pytest.raises(InputError, match="array of bfloat16"):
            expected("truncf", "f16", "e4m3fn", wide)
        with pytest.raises(InputError, match="array of float8_e5m2"):
            expected("truncf", "bf16", "e4m3fn", wide).accepts(wide.to(torch.float8_e5m2))

    def test_a_backend_may_return_tensors(self, torch):
        kinds = {"bf16": torch.bfloat16, "f8E5M2": torch.float8_e5m2}

        def backend(case, x):
            return torch.from_numpy(x).view(kinds[case.src]).to(kinds[case.dst])

        report = check_backend(backend, op=["extf", "truncf"], src=list(kinds), dst=list(kinds))
        assert [case["status"] for case in report.cases] == ["pass", "pass"], report
