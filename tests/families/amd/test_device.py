"""The device backend without a GPU: its kernels' assembly, and runs on a mock HIP runtime."""

import ctypes
import os
import re
import shutil
from collections import defaultdict
from dataclasses import astuple, replace
from functools import cache

import numpy as np
import pytest

from families.amd.clang_builtins import builtin
from fpconform.catalog.registry import find_case
from fpconform.catalog.selection import Selection
from fpconform.families.amd import AMD
from fpconform.mlir.lit_files import render_pieces
from naive import amd as lanes
from support import LLVM_BIN, ROOT, fpconform, llvm_tool, one_in, run, tool

MOCK = ROOT / "tests/families/amd/mock_hip"
STRICT = "-O2 -Wall -Wextra -Werror"


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("amdgpu")
    selection = ["--op", "amdgpu.ext_packed_fp8", "--op", "amdgpu.scaled_ext_packed16"]
    fpconform("generate", "--suite", "edges", *selection, "--emit", "c", "-o", folder)
    return folder / "c"


def make(suite, *arguments, **options):
    # Assembly stands in for the code object, so that no linker for the GPU is needed.
    flags = [f"HIP_CLANG={llvm_tool('clang')}", f"HIP_FLAGS={STRICT} -S"]
    return run(tool("make"), "-s", "-C", suite, *flags, *arguments, **options)


@cache
def assembly(suite, chip):
    make(suite, "amdgpu-kernels", f"CHIP={chip}", f"BUILD={chip}")
    return suite / chip / "objects/amdgpu_kernels.hsaco"


def kernel_bodies(suite, chip):
    text = assembly(suite, chip).read_text()
    return dict(re.findall(r"^(\w+_i\d+):.*?\n(.*?)\.end_amdhsa_kernel", text, re.M | re.S))


def test_it_is_written_only_with_amd_cases(tmp_path):
    fpconform("generate", "--suite", "smoke", "--op", "extf", "--emit", "c", "-o", tmp_path)
    assert list(tmp_path.glob("c/amdgpu*")) == []
    assert "amdgpu" not in (tmp_path / "c/Makefile").read_text()


@pytest.mark.parametrize("chip", one_in(6, [*lanes.CHIPS, "gfx1201", "gfx90a"]))
def test_each_kernel_is_its_instruction_after_the_mode_is_set(suite, chip):
    bodies = kernel_bodies(suite, chip)
    selectors = defaultdict(list)
    for op, src, dst, index in [] if chip == "gfx90a" else lanes.instructions(chip):
        body = bodies.pop(f"{op[7:].replace('.', '_')}_{src}_{dst}_i{index}")
        ((mnemonic, operands),) = re.findall(r"v_cvt_(\w+?)(?:_e32|_e64|_sdwa)? (.*)", body)
        assert mnemonic + ("_e5m3" if "clamp" in operands else "") == builtin(op, src, dst)[0]
        assert re.search(r"s_setreg_b32 hwreg\(HW_REG_(WAVE_)?MODE, 23, 1\).*v_cvt", body, re.S)
        assert ".amdhsa_float_denorm_mode_32 3" in body
        assert ".amdhsa_float_denorm_mode_16_64 3" in body
        selector = re.findall(r"\w+_sel:\S+", operands)
        selectors[op, src, dst].append(tuple(selector))
        if mnemonic.startswith("scale_pk"):
            assert selector == ([f"scale_sel:{index}"] if index else [])
            assert ".amdhsa_wavefront_size32 1" in body
    assert bodies == {}
    assert all(len(set(each)) == len(each) for each in selectors.values())


def registers(operand):
    """The vector registers that an operand of assembly names."""
    found = re.match(r"v\[?(\d+)(?::(\d+))?", operand)
    return set(range(int(found[1]), int(found[2] or found[1]) + 1)) if found else set()


def faults_in_registers(body, keeps):
    before, operands = re.match(r"(.*)\n\s*v_cvt_\w+ ([^\n]*)", body, re.S).groups()
    destination, *sources = map(registers, operands.split(", "))
    assert destination
    if any(destination & each for each in sources):
        yield "overlap"
    writes = re.findall(r"^\s*(v_\w+|global_load\w+) ([^,\n]+)", before, re.M)
    last = [name for name, written in writes if registers(written) & destination][-1:]
    if keeps and not any(name.startswith("global_load") for name in last):
        yield "old word not in the destination"


def faulty_kernels(suite, chip):
    bodies, faults = kernel_bodies(suite, chip), set()
    for op, src, dst, index in lanes.instructions(chip):
        body = bodies[f"{op[7:].replace('.', '_')}_{src}_{dst}_i{index}"]
        name, *parameters = builtin(op, src, dst)
        faults |= {(name, each) for each in faults_in_registers(body, "old" in parameters)}
    return faults


@pytest.mark.slow
@pytest.mark.parametrize("chip", lanes.CHIPS)
def test_a_destination_holds_the_old_word_and_overlaps_no_source(suite, chip):
    assert faulty_kernels(suite, chip) == set()


@pytest.mark.slow
def test_clang_22_gets_both_wrong_without_the_kernels_assembly(suite, tmp_path):
    plain = shutil.copytree(suite, tmp_path / "c", ignore=shutil.ignore_patterns("gfx*"))
    source = plain / "amdgpu_kernels.hip"
    source.write_text(source.read_text().replace("#ifdef __AMDGCN__", "#if 0"))
    faults = faulty_kernels(plain, "gfx950")
    assert ("scalef32_2xpk16_fp6_f32", "overlap") in faults
    assert ("scalef32_sr_pk_fp4_f32", "old word not in the destination") in faults


@pytest.mark.slow
def test_each_of_clangs_builtins_has_a_kernel_a_model_and_an_assembly_test(suite):
    # The packages hold no list of builtins but the one that clang itself reads.
    libraries = [*LLVM_BIN.parent.glob("lib/libclang-cpp.so*"), llvm_tool("clang")]
    names = re.findall(rb"__builtin_amdgcn_cvt_(\w+)", libraries[0].read_bytes())
    narrow = {name.decode() for name in names if re.search(rb"(fp|bf)[468]", name)}
    assert len(narrow) == 113

    cases = [each.case for each in Selection(op=("amdgpu.*",)).cases([])]
    modelled = {builtin(*astuple(case.names)[1:4])[0] for case in cases}
    kernels = re.findall(r"__builtin_amdgcn_cvt_(\w+)", (suite / "amdgpu_kernels.hip").read_text())
    files = render_pieces(AMD.lit.pieces(cases), "")
    text = "".join(files[path].decode() for path in files if "/assembly/" in path)
    checks = re.findall(r"// ASM: v_cvt_(\w+)(.*)", text)
    tested = {name + ("_e5m3" if " clamp" in rest else "") for name, rest in checks}
    assert narrow == modelled == set(kernels) == tested


@pytest.fixture(scope="module")
def rocm(suite):
    """A ROCm installation that holds the mock."""
    folder = suite.parent / "rocm"
    (folder / "lib").mkdir(parents=True)
    (folder / "include").symlink_to(MOCK)
    names = {builtin(*each[:3])[0] for chip in lanes.CHIPS for each in lanes.instructions(chip)}
    macro = '#define __builtin_amdgcn_cvt_{0}(...) convert("{0}", __VA_ARGS__)\n'
    (folder / "builtins.h").write_text("".join(map(macro.format, sorted(names))))
    options = [f"-D__{chip}__" for chip in lanes.CHIPS] + ["-w", "-shared", "-fPIC"]
    files = [f"-I{folder}", f"-I{suite}", MOCK / "runtime.cpp", "-o", folder / "lib/libamdhip64.so"]
    run(llvm_tool("clang"), *options, *files)
    return folder


class Case(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        *((name, ctypes.c_char_p) for name in ("id", "op", "src", "dst", "profile", "rounding")),
        ("scale_format", ctypes.c_char_p),
        ("index", ctypes.c_int),
    )


class Inputs(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_size_t) for name in ("struct_size", "count", "x_per_row", "out_per_row")),
        *((name, ctypes.c_void_p) for name in ("x", "scale", "seed", "old", "tensor_scale")),
    )


POINTER = ctypes.c_void_p
CONVERT = ctypes.CFUNCTYPE(
    None,
    ctypes.c_char_p,
    ctypes.POINTER(POINTER),
    ctypes.POINTER(ctypes.c_size_t),
    ctypes.c_size_t,
    POINTER,
)


class Device:
    """The real host code and kernels in this process. It records what reaches each builtin."""

    def __init__(self, suite, rocm, chip):
        library, path = suite / f"{chip}.so", f'"{assembly(suite, chip)}"'
        options = [*STRICT.split(), "-std=c99", "-pedantic", "-shared", "-fPIC", f"-I{MOCK}"]
        files = [suite / "amdgpu_backend.c", rocm / "lib/libamdhip64.so", "-o", library]
        run(tool("cc"), *options, f"-DFPCONFORM_AMDGPU_KERNELS={path}", *files)
        self.library = ctypes.CDLL(os.fspath(library))
        self.callback = CONVERT(self.convert)
        POINTER.in_dll(self.library, "mock_convert").value = ctypes.cast(
            self.callback, POINTER
        ).value

    def convert(self, name, arguments, sizes, count, result):
        row, mode = (ctypes.c_uint.in_dll(self.library, f"mock_{each}") for each in ("row", "mode"))
        values = [ctypes.string_at(arguments[each], sizes[each]) for each in range(count)]
        self.calls[row.value] = name.decode(), mode.value, values
        ctypes.memmove(result, self.results[row.value].ctypes.data, self.results[0].nbytes)

    def __call__(self, names, operands, results):
        self.calls, self.results = {}, results
        out = np.zeros_like(results)
        case = Case(
            ctypes.sizeof(Case), *(name.encode() for name in astuple(names)[:7]), names.index
        )
        sizes = ctypes.sizeof(Inputs), len(out), operands["x"].shape[1], out.shape[1]
        inputs = Inputs(*sizes, **{name: each.ctypes.data for name, each in operands.items()})
        arguments = ctypes.byref(case), ctypes.byref(inputs), POINTER(out.ctypes.data)
        return self.library.fpconform_backend(*arguments), out


@pytest.mark.parametrize("chip", one_in(4, lanes.CHIPS))
def test_every_operand_reaches_its_builtin_and_every_result_comes_back(
    suite, rocm, chip, monkeypatch
):
    monkeypatch.setenv("MOCK_GPU", chip)
    device, random = Device(suite, rocm, chip), np.random.default_rng(0)
    for number, (op, src, dst, index) in enumerate(lanes.instructions(chip)):
        variant = ("", "-fp16-ovfl", "-saturate")[number % 3]
        case = find_case(op, src, dst, chip + variant, None, None, index)
        rows = 96 if case.layout.wave > 1 else 67
        operands = {
            name: random.integers(0, 2**32, (rows, column.per_row), np.uint32)
            for name, column in {**case.layout.operands, "out": case.layout.output}.items()
        }
        results = operands.pop("out")
        if case.source.bits * case.operation.placement(case).inputs == 16:
            operands["x"] &= 0xFFFF
        status, out = device(case.names, operands, results)
        assert (status, out.tolist(), len(device.calls)) == (0, results.tolist(), rows)

        name, *parameters = builtin(op, src, dst)
        for row, (called, mode, values) in device.calls.items():
            assert (called, mode) == (name, (variant == "-fp16-ovfl") << 23)
            given = defaultdict(bytes)
            for parameter, value in zip(parameters, values, strict=True):
                given[parameter] += value
            low, high = (
                int.from_bytes(given.pop(each, b""), "little") for each in ("index", "half")
            )
            assert low + 4 * high == index
            # A vector of 3 or 6 words has padding, and a 16-bit value leaves a word's top spare.
            given["x"] = given["x"].ljust(4, b"\0")[: operands["x"][0].nbytes]
            assert given == {each: column[row].tobytes() for each, column in operands.items()}

        for change in (
            {"profile": "gfx942" if chip == "gfx950" else "gfx950"},
            {"profile": f"{chip}-other"},
            {"rounding": "upward"},
            {"scale_format": "f32"},
            {"op": "extf"},
            {"index": 12},
        ):
            assert device(replace(case.names, **change), operands, results)[0] == 1
        if case.layout.wave > 1:
            assert device(case.names, operands, results[:33])[0] == 2


@pytest.mark.slow
@pytest.mark.parametrize("first_stepping", [True, False])
def test_the_first_stepping_declines_just_what_its_profile_lacks(
    suite, rocm, first_stepping, monkeypatch, tmp_path
):
    monkeypatch.setenv("MOCK_GPU", "gfx1250")
    if first_stepping:
        monkeypatch.setenv("MOCK_A0", "1")
    # A copy, since a library keeps the GPU that it found.
    own = shutil.copytree(suite, tmp_path / "c", ignore=shutil.ignore_patterns("gfx*"))
    device = Device(own, rocm, "gfx1250")

    def runs(case):
        columns = {**case.layout.operands, "out": case.layout.output}.items()
        operands = {name: np.zeros((32, column.per_row), np.uint32) for name, column in columns}
        results = operands.pop("out")
        return {0: True, 1: False}[device(case.names, operands, results)[0]]

    whole, a0 = (
        [each.case for each in Selection(op=("amdgpu.*",), profile=(name,)).cases([])]
        for name in ("gfx1250", "gfx1250-a0")
    )
    assert all(map(runs, a0))
    ran = [case.id for case in whole if runs(case)]
    assert ran == [case.id.replace("-a0", "") for case in (a0 if first_stepping else whole)]


BF8 = "amdgpu.ext_packed_fp8-f8E5M2-*"


@pytest.fixture(scope="module")
def checked(suite, rocm):
    """The documented command, for gfx1250. It leaves the harness built."""
    arguments = ["CHIP=gfx1250", f"ROCM_PATH={rocm}", f"CASES={BF8}", f"CFLAGS={STRICT}"]
    return make(suite, "check-amdgpu", *arguments, env={"MOCK_GPU": "gfx1250"})


def harness(suite, pattern, status, **environment):
    environment = {"MOCK_GPU": "gfx1250"} | environment
    return run(suite / "build/harness", pattern, status=status, env=environment, cwd=suite)


@pytest.mark.slow
def test_make_runs_the_cases_of_the_chip_that_is_present(checked):
    assert "Cases: 4 passed, 0 failed, 8 unsupported, 0 errors." in checked.stdout
    assert checked.stderr == "GPU: Mock (gfx1250)\n"


def test_make_asks_for_the_chip(suite):
    assert "CHIP=gfx950" in make(suite, "check-amdgpu", status=2).stderr


@pytest.mark.slow
@pytest.mark.usefixtures("checked")
def test_the_failure_of_any_hip_call_is_an_error_and_leaks_nothing(suite):
    calls = (
        "GetDeviceProperties ModuleLoad ModuleGetFunction Malloc Memcpy Malloc Memcpy "
        "ModuleLaunchKernel DeviceSynchronize Memcpy Free Free"
    )
    for number, name in enumerate(calls.split(), 1):
        done = harness(suite, f"{BF8}gfx1250*-i0", 3, MOCK_FAIL=number)
        assert re.search(rf"^hip{name}\(.*: mock error$", done.stderr, re.M)
        assert "leaked" not in done.stderr


@pytest.mark.slow
@pytest.mark.usefixtures("checked")
@pytest.mark.parametrize(
    ("pattern", "environment", "message"),
    [
        (BF8, {"MOCK_GPU": "gfx1100"}, "Nothing was checked."),
        (BF8, {"MOCK_GPU": "gfx1201"}, "was it built with CHIP=gfx1201?"),
        ("*packed16-*-i0", {"MOCK_WAVE": 64}, "needs whole waves of 32 lanes"),
    ],
)
def test_an_unsuitable_gpu_never_passes(suite, pattern, environment, message):
    done = harness(suite, pattern, 3, **environment)
    assert message in done.stdout + done.stderr
