"""The feature table against clang's, and what is said when a chip lacks something."""

import re
from dataclasses import astuple

import pytest

import fpconform as library
from families.amd.clang_builtins import builtin
from fpconform.catalog.registry import find_case
from fpconform.catalog.selection import Selection
from fpconform.families.amd.chips import CHIPS, Feature
from fpconform.families.amd.operations import AMDGPU
from naive.amd import CHIPS as CHIPS_WITH_PROFILES
from naive.amd import instructions
from support import llvm_tool, refusal, run

CONVERSIONS = [
    (operation.name, source.name, target.name)
    for operation in AMDGPU
    for source in operation.sources
    for target in operation.targets
]


def call(op, src, dst):
    """An argument `_` is a zero of whatever type the builtin takes there."""
    name, *parameters = builtin(op, src, dst)
    return f"{name}({', '.join('0' if each in ('index', 'half') else '_' for each in parameters)})"


def features_that_clang_misses(chip, calls):
    """For each call that does not compile, the feature that clang asks for."""
    source = "struct { template <class T> operator T() const { return T{}; } } _;\n"
    source += "void f() {\n" + "".join(f"__builtin_amdgcn_cvt_{each};\n" for each in calls) + "}"
    target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", "-ferror-limit=0"]
    command = [llvm_tool("clang"), *target, "-w", "-x", "c++", "-S", "-emit-llvm", "-o", "-", "-"]
    errors = re.findall(r":(\d+):\d+: error: (.*)", run(*command, input=source, status=None).stderr)
    assert all("needs target feature" in text for _, text in errors), errors
    return {calls[int(line) - 3]: text.split()[-1] for line, text in errors}


@pytest.mark.parametrize("chip", CHIPS)
def test_a_builtin_compiles_exactly_where_the_table_has_its_feature(chip):
    wanted = {}
    for op, src, dst in CONVERSIONS:
        owner = next(c for c in CHIPS_WITH_PROFILES if (op, src, dst, 0) in instructions(c))
        case = find_case(op, src, dst, owner, None, None, 0)
        wanted[call(op, src, dst)] = case.operation.feature(case)
    assert set(wanted.values()) == set(Feature)
    missing = {
        text: need.value for text, need in wanted.items() if need not in CHIPS[chip].features
    }
    assert features_that_clang_misses(chip, list(wanted)) == missing


@pytest.mark.parametrize("chip", CHIPS_WITH_PROFILES)
def test_a_chip_has_its_own_instructions_and_refuses_the_rest(chip):
    for op, src, dst in CONVERSIONS:
        if (op, src, dst, 0) in instructions(chip):
            assert find_case(op, src, dst, chip, None, None, 0).names.profile == chip
        else:
            with pytest.raises(
                library.InputError, match=f"^{chip}( lacks the feature|'s) .*-insts"
            ):
                library.expected(op, src, dst, 0, profile=chip)


@pytest.mark.parametrize(
    ("selection", "words"),
    [
        (
            "--op amdgpu.scaled_ext_packed --src f4E2M1FN --profile gfx1250",
            "gfx1250 lacks the feature fp4-cvt-scale-insts",
        ),
        (
            "--op amdgpu.scaled_ext_packed8 --profile gfx950-saturate",
            "gfx950 lacks the feature gfx1250-insts",
        ),
        (
            "--op scaling_truncf --dst f8E5M2 --profile gfx1200",
            "gfx1200 lacks the feature bf8-cvt-scale-insts",
        ),
        (
            "--op amdgpu.packed_trunc_2xfp8 --dst f8E4M3FN --profile gfx942",
            "convert f8E4M3FNUZ and f8E5M2FNUZ, not f8E4M3FN",
        ),
        (
            "--op extf --src f8E5M2FNUZ --profile gfx950",
            "convert f8E4M3FN and f8E5M2, not f8E5M2FNUZ",
        ),
        (
            "--op amdgpu.ext_packed_fp8.e5m3 --profile gfx1250-a0",
            "gfx1250's stepping A0 lacks the feature fp8e5m3-insts",
        ),
        (
            "--op amdgpu.scaled_ext_packed16 --profile ocp",
            "a chip with the feature gfx1250-insts (gfx1250), not ocp",
        ),
    ],
)
def test_a_refusal_names_the_missing_feature_or_the_fp8_family(selection, words, tmp_path):
    assert words in refusal("generate", *selection.split(), "-o", tmp_path)


@pytest.mark.parametrize("chip", CHIPS_WITH_PROFILES)
def test_the_index_after_the_last_is_refused(chip):
    known = instructions(chip)
    for op, src, dst, index in known:
        if (op, src, dst, index + 1) not in known:
            with pytest.raises(library.InputError, match=f"index {index + 1} is out of range"):
                library.expected(op, src, dst, 0, profile=chip, index=index + 1)


@pytest.mark.parametrize("variant", ["", "-fp16-ovfl", "-saturate"])
def test_the_first_stepping_of_gfx1250_lacks_e5m3_and_blocks_of_16(variant):
    def selected(chip):
        cases = Selection(op=("amdgpu.*",), profile=(chip + variant,)).cases([])
        return {(*astuple(case.names)[1:4], case.index): case for case, _ in cases}

    def is_lacking(op, src, dst, index):
        is_wave = op in ("amdgpu.scaled_ext_packed8", "amdgpu.scaled_ext_packed16")
        return op.endswith(".e5m3") or (is_wave and index >= (8 if src.startswith("f8") else 4))

    whole, first = selected("gfx1250"), selected("gfx1250-a0")
    assert first.keys() == {names for names in whole if not is_lacking(*names)}
    assert all(case.conversion == whole[names].conversion for names, case in first.items())


def test_a_block_of_16_has_no_answer_on_the_first_stepping():
    names = ("amdgpu.scaled_ext_packed8", "f4E2M1FN", "f32")
    with pytest.raises(library.InputError, match="A0 has no blocks of 16, which scale_sel 4"):
        library.expected(*names, [0] * 32, scale=0, index=4, profile="gfx1250-a0")
