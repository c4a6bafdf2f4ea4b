"""The device backend without a GPU: ptxas, its kernels' PTX, and runs on a mock CUDA runtime."""

import re
from functools import cache
from importlib.metadata import PackageNotFoundError, distribution
from itertools import product

import pytest

from fpconform.families.ptx.forms import FORMS
from fpconform.families.ptx.instructions import instructions
from fpconform.families.ptx.lit import TARGETS
from fpconform_runners.cuda import toolchain
from naive.ptx import (
    CUDA_13_0,
    PTX_8_6,
    PTX_9_1,
    SCALED,
    SM_89,
    SM_100A,
    TYPES,
    case_of,
    function_of,
)
from support import ROOT, check, run, tool
from support.c import STRICT, generate, make, totals
from support.cuda import cuda_13_5

MOCK = ROOT / "tests/families/ptx/mock_cuda"
STRICT_NVCC = "-O0 -Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror"
EVERY_CASE = ("--suite=edges", "--op=ptx.*", "--profile=cuda", "--profile=cuda-sat")
AS_CUDA = """
#undef __CUDACC_VER_MAJOR__
#undef __CUDACC_VER_MINOR__
#define __CUDACC_VER_MAJOR__ {}
#define __CUDACC_VER_MINOR__ {}
"""
SOME_OF_EACH = (
    *("--suite=edges", "--op=ptx.*", "--profile=cuda-sat"),
    *(f"--{side}={name}" for side in ("src", "dst") for name in ("e2m1", "f16", "bf16", "f32")),
)
OLDER = {"12.9": PTX_8_6, "13.0": CUDA_13_0, "13.1": PTX_9_1, "13.2": SM_100A}
WIDEN = "ptx.cvt-f8E5M2-f16-cuda-sat-*"


@pytest.fixture(scope="module")
def nvcc():
    return cuda_13_5() / "bin/nvcc"


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("cuda"), *EVERY_CASE)


@cache
def built(suite, nvcc, architecture):
    """The documented command, with no GPU to find. Returns its folder and its output."""
    flags = f"NVCC_FLAGS={STRICT_NVCC} -keep -keep-dir={architecture}"
    options = [f"ARCH={architecture}", f"BUILD={architecture}", f"NVCC={nvcc}", flags]
    target = "check-cuda" if architecture == "sm_100a" else "cuda-kernels"
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    done = make(suite, target, *options, f"CFLAGS={STRICT}", status=None, env=hidden)
    assert (suite / architecture / "objects/cuda_kernels.so").exists(), done.stderr
    return suite / architecture, done


def test_it_is_written_only_with_ptx_cases(tmp_path):
    folder = generate(tmp_path, "--suite=smoke", "--op=extf")
    assert list(folder.glob("cuda*")) == []
    assert "cuda" not in (folder / "Makefile").read_text()


def test_make_asks_for_the_architecture(suite):
    assert "ARCH=sm_90" in make(suite, "check-cuda", status=2).stderr


@pytest.mark.parametrize(("architecture", "capability"), TARGETS.items())
def test_the_model_has_the_forms_that_ptxas_takes(nvcc, tmp_path, architecture, capability):
    names = {86: [], 89: SM_89, 90: SM_89, 100: SM_100A}[capability]
    assert {each.name for each in instructions() if each.capability <= capability} == set(names)
    assert taken(nvcc, tmp_path, architecture, 95) == set(names)


@pytest.mark.parametrize(
    ("architecture", "version", "names"),
    [
        ("sm_89", 80, []),
        ("sm_89", 81, SM_89),
        ("sm_100a", 86, PTX_8_6),
        ("sm_100a", 90, PTX_8_6),
        ("sm_100a", 91, PTX_9_1),
        ("sm_100a", 92, SM_100A),
    ],
)
def test_each_form_needs_its_version_of_ptx(nvcc, tmp_path, architecture, version, names):
    ours = {each.name for each in instructions() if FORMS[each.src, each.dst].ptx <= version}
    assert ours == set(names) == taken(nvcc, tmp_path, architecture, version)


def taken(nvcc, tmp_path, architecture, version):
    """Of every spelling of a conversion with a narrow pair, those that ptxas accepts."""
    narrowing = ("", ".satfinite", ".relu", ".satfinite.relu")
    widening = ("", ".satfinite", ".relu", ".relu.satfinite")  # ptxas takes either order.
    lines = {
        f"cvt.{rounding}{modifiers}{scaled}.{target}.{source}": f"r{2 * TYPES[target][1]}, "
        + ("r32, r32" if source == "f32" else f"r{2 * TYPES[source][1]}")
        + (", r16" if scaled else "")
        for target, source in product(TYPES, TYPES)
        if target != "f32" and min(TYPES[target][1], TYPES[source][1]) <= 8
        for rounding, scaled in product(("rn", "rz", "rp", "rm", "rna"), ("", SCALED))
        for modifiers in (widening if TYPES[target][1] > 8 else narrowing)
    }
    head = f".version {version / 10} .target {architecture} .address_size 64 .entry k() {{"
    head += " .reg .b8 r8; .reg .b16 r16; .reg .b32 r32;\n"
    ptxas = [nvcc.with_name("ptxas"), "-arch", architecture, "all.ptx"]
    while True:
        body = "".join(f"{name} {operands};\n" for name, operands in lines.items())
        (tmp_path / "all.ptx").write_text(f"{head}{body}ret; }}\n")
        done = run(*ptxas, cwd=tmp_path, status=None)
        if not done.returncode:
            return set(lines)
        refused = {int(number) for number in re.findall(r"line (\d+); error", done.stderr)}
        assert refused, done.stderr
        lines = dict(each for number, each in enumerate(lines.items(), 2) if number not in refused)


@pytest.mark.slow
@pytest.mark.parametrize(("architecture", "names"), [("sm_90", SM_89), ("sm_100a", SM_100A)])
def test_each_kernel_is_its_instruction(suite, nvcc, architecture, names):
    (path,) = built(suite, nvcc, architecture)[0].glob("*.ptx")
    ptx = path.read_text()
    assert f".target {architecture}\n" in ptx
    bodies = dict(re.findall(r"\.entry (\w+)\((.*?)^}", ptx, re.M | re.S))
    assert len(bodies) == len(SM_100A)
    for name in SM_100A:
        body = bodies[function_of(name)]
        found = re.findall(r"(cvt\.r\S+) d, (.*?);", body)
        if name not in names:
            assert (found, "trap;" in body) == ([], True)
            continue
        loads = re.findall(r"ld\.global\.\w+\s+(%\w+), \[%\w+(\+4)?\]", body)
        in_memory_order = [register for register, _ in sorted(loads, key=lambda load: load[1])]
        if case_of(name).src == "f32":
            assert found == [(name, ", ".join(in_memory_order))]
        elif SCALED in name:
            assert found == [(name, "a, s")]
            assert ".u32 a, {}; cvt.u16.u32 s, {};".format(*in_memory_order) in body
        else:
            assert found == [(name, "a")]
            assert f".u32 a, {in_memory_order[0]};" in body
        (result,) = re.findall(r"cvt\.u32\.u\d+ (%\w+), d;", body)
        assert re.search(rf"st\.global\.\w+\s+\[%\w+\], {result};", body)


@pytest.mark.slow
def test_without_a_gpu_every_case_is_an_error(suite, nvcc):
    _, done = built(suite, nvcc, "sm_100a")
    assert done.returncode == 2
    assert "no usable NVIDIA GPU: cudaGetDeviceProperties: " in done.stderr
    assert totals(done.stdout)[:4] == (0, 0, 0, 140)


def harness_objects(suite):
    make(suite, "harness", f"CFLAGS={STRICT}")
    return [
        path for path in suite.glob("build/objects/*.o") if not path.name.startswith("backend-")
    ]


def link_mock(suite, folder, library):
    files = [suite / "cuda_backend.c", folder / "cuda_kernels.o", MOCK / "runtime.cpp"]
    headers = f"-I{cuda_13_5() / 'include'}"
    run(tool("cc"), "-shared", "-fPIC", headers, *files, "-lstdc++", "-o", library)


@pytest.fixture(scope="module")
def mocked(suite, nvcc):
    """The harness and a shared library, with nvcc's real object file and the mock runtime."""
    folder, _ = built(suite, nvcc, "sm_100a")
    link_mock(suite, folder, suite / "mock.so")
    run(tool("cc"), *harness_objects(suite), suite / "mock.so", "-lm", "-o", suite / "mocked")

    def start(pattern, status, **environment):
        environment = {"MOCK_GPU": 90} | environment
        return run(suite / "mocked", pattern, status=status, env=environment, cwd=suite)

    return start


@pytest.mark.slow
@pytest.mark.parametrize(("capability", "passes"), [(90, 16), (100, 140)])
def test_each_case_reaches_its_kernel_or_is_declined(suite, mocked, capability, passes):
    environment = {"MOCK_GPU": capability, "MOCK_LIBRARY": suite / "mock.so"}
    environment["PYTHONPATH"] = ROOT / "tests"
    _, cases = check(f"{MOCK / 'launches.py'}:backend", *EVERY_CASE, env=environment, process=True)
    statuses = sorted(each["status"] for each in cases)
    assert statuses == ["pass"] * passes + ["unsupported"] * (140 - passes)


@pytest.mark.slow
def test_the_cuda_runner_reaches_the_same_kernels(suite, mocked):
    environment = {"MOCK_LIBRARY": suite / "mock.so", "PYTHONPATH": ROOT / "tests"}
    _, cases = check(f"{MOCK / 'launches.py'}:runner", *EVERY_CASE, env=environment, process=True)
    assert [each["status"] for each in cases] == ["pass"] * 140


@pytest.mark.slow
def test_only_a_kernel_that_writes_its_results_passes(mocked):
    done = mocked("*-cuda-sat-*", 3)
    assert totals(done.stdout)[:4] == (1, 3, 73, 8)
    assert done.stderr == "GPU: Mock (sm_90)\n"


@pytest.mark.slow
def test_an_old_gpu_never_passes(mocked):
    assert "Nothing was checked." in mocked("*", 3, MOCK_GPU=86).stdout


@pytest.mark.slow
def test_the_failure_of_any_cuda_call_is_an_error_and_leaks_nothing(mocked):
    calls = (
        "GetDeviceProperties Malloc Malloc Memcpy Memcpy LaunchKernel DeviceSynchronize "
        "Memcpy Free Free"
    )
    for number, name in enumerate(calls.split(), 1):
        done = mocked(WIDEN, 3, MOCK_FAIL=number)
        assert f"cuda{name}: mock error" in done.stderr
        assert "leaked" not in done.stderr


@cache
def built_as(suite, nvcc, version):
    """A build for sm_100a that takes itself for an older CUDA's. 12.9's wheels have no nvcc."""
    (suite / f"{version}.h").write_text(AS_CUDA.format(*version.split(".")))
    flags = f"NVCC_FLAGS=-O0 -include {version}.h -keep -keep-dir={version}"
    make(suite, "cuda-kernels", "ARCH=sm_100a", f"BUILD={version}", f"NVCC={nvcc}", flags)
    return suite / version


def emitted(folder):
    (path,) = folder.glob("*.ptx")
    return set(re.findall(r"(cvt\.r\S+) d,", path.read_text()))


@pytest.mark.slow
def test_the_installed_nvcc_builds_what_it_has(suite):
    try:
        installed = toolchain.device_compiler(100)
    except ImportError as error:
        pytest.skip(str(error))
    version = toolchain.compiler_version(installed)["nvcc"].rpartition(".")[0]
    flags = f"NVCC_FLAGS={STRICT_NVCC} -keep -keep-dir=installed"
    make(suite, "cuda-kernels", "ARCH=sm_100a", "BUILD=installed", f"NVCC={installed[0]}", flags)
    names = PTX_8_6 if version.startswith("12.") else OLDER.get(version, SM_100A)
    assert emitted(suite / "installed") == set(names)


@pytest.mark.slow
def test_ptxas_12_9_takes_all_the_forms_that_it_has(suite, nvcc, tmp_path):
    try:
        ptxas = distribution("nvidia-cuda-nvcc-cu12").locate_file("nvidia/cuda_nvcc/bin/ptxas")
    except PackageNotFoundError:
        pytest.skip("nvidia-cuda-nvcc-cu12 is not installed")
    for version in ("12.9", "13.0"):
        (path,) = built_as(suite, nvcc, version).glob("*.ptx")
        ptx = re.sub(r"\.version \S+", ".version 8.7", path.read_text())
        (tmp_path / "all.ptx").write_text(ptx)
        done = run(ptxas, "-arch=sm_100a", "-O0", "all.ptx", cwd=tmp_path, status=None)
        numbers = re.findall(r"line (\d+); error", done.stderr)
        lines = "".join(ptx.splitlines()[int(number) - 1] for number in numbers)
        refused = set(OLDER[version]) - set(PTX_8_6)
        assert set(re.findall(r"(cvt\.r\S+) d,", lines)) == refused
        assert bool(done.returncode) == bool(refused), done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("version", OLDER)
def test_an_older_toolkit_loses_only_what_it_lacks(suite, nvcc, version):
    folder = built_as(suite, nvcc, version)
    assert emitted(folder) == set(OLDER[version])
    link_mock(suite, folder, folder / "mock.so")
    environment = {"MOCK_GPU": 100, "MOCK_LIBRARY": folder / "mock.so"}
    environment["PYTHONPATH"] = ROOT / "tests"
    has = {case_of(name)[:3] for name in OLDER[version]}
    for name in ("backend", "runner"):
        backend = f"{MOCK / 'launches.py'}:{name}"
        _, cases = check(backend, *SOME_OF_EACH, env=environment, process=True)
        statuses = {(each["op"], each["src"], each["dst"]): each["status"] for each in cases}
        assert statuses == {case: "pass" if case in has else "unsupported" for case in statuses}
        assert len(statuses) == 16


# ptx.cvt from f32 to FP4 and FP6, with the bits of $FLIP flipped.
PAIRS = r"""
#define fpconform_backend element_backend
#include "example_backend.c"
#undef fpconform_backend
#include <stdlib.h>

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  fpconform_case cast = *c;
  cast.op = "truncf";
  cast.profile = "ocp-sat";
  const int fp4 = is(c->dst, "f4E2M1FN");
  for (size_t row = 0; row < in->count; row++) {
    const uint32_t *x = (const uint32_t *)in->x + 2 * row;
    fpconform_inputs pair = {sizeof pair, 2, 1, 1, x, NULL, NULL, NULL, NULL};
    uint8_t codes[2];
    if (element_backend(&cast, &pair, codes)) return 2;
    for (int i = 0; i < 2; i++)
      if ((x[i] & 0x7fffffff) > 0x7f800000) codes[i] = fp4 ? 0x7 : 0x1f;
    ((uint32_t *)out)[row] = (codes[0] << (fp4 ? 4 : 8) | codes[1]) ^ atoi(getenv("FLIP"));
  }
  return 0;
}
"""


@pytest.mark.slow
def test_the_harness_reads_partly_used_words(suite):
    (suite / "pairs.c").write_text(PAIRS)
    run(tool("cc"), suite / "pairs.c", *harness_objects(suite), "-lm", "-o", suite / "pairs")
    for dst, used in (("f4E2M1FN", 0xFF), ("f6E2M3FN", 0x3F3F)):
        for flip in (0, *(1 << bit for bit in range(17)), 1 << 30):
            status = 1 if flip & used else 3 if flip else 0
            pattern = f"ptx.cvt-f32-{dst}-*"
            done = run(suite / "pairs", pattern, status=status, env={"FLIP": flip}, cwd=suite)
            assert ("spare bits" in done.stdout) == (status == 3)
