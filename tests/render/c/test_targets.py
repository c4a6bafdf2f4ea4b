"""The C suite as firmware, on other processors under QEMU, and through CMake."""

import gzip
import json
import re
import shutil

import pytest

from support import ROOT, check, fpconform, run, tool
from support.c import FP8, ROUNDS, STRICT, compiler, findings, generate, generate_f16, make, totals
from support.cross import BOARD, cortex_m, newlib, powerpc, variables

ON_THE_HOST = "FIRMWARE=firmware/example_board.c"
PLAIN = ("--suite=edges", "--op=extf", "--op=truncf", "--op=convert")
MIXED = (
    *("--suite=edges", "--op=extf", "--op=truncf", "--op=scaling_truncf", "--src=f16", "--src=f64"),
    *("--src=e4m3fn", "--dst=e4m3fn", "--dst=f64"),
)

# The example backend, with faults in results of 8 and of 64 bits, and one in a lane.
WRONG = r"""
#define fpconform_backend right_backend
#include "example_backend.c"
#undef fpconform_backend

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const int status = right_backend(c, in, out);
  for (size_t i = 0; i < in->count && !status; i++) {
    if (is(c->dst, "f64")) {
      if (((const uint8_t *)in->x)[i] == 0x7e) ((uint64_t *)out)[i] ^= UINT64_C(1) << 40;
    } else if (((uint8_t *)out)[i] == 0x81 || (i % 32 == 19 && !((uint8_t *)out)[i])) {
      ((uint8_t *)out)[i] = 0x01;
    }
  }
  return status;
}
"""


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A suite with the wrong backend, what the host's harness prints, and `check`'s report."""
    suite = generate(tmp_path_factory.mktemp("mixed"), *MIXED)
    (suite / "wrong.c").write_text(WRONG)
    printed = make(suite, "shared", "check", "BACKEND=wrong.c", status=2).stdout
    _, cases = check(suite / "build/backend.so", *MIXED, status=1)
    assert {case["status"] for case in cases} == {"fail"}
    return suite, printed, cases


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return generate_f16(tmp_path_factory.mktemp("small"))


def verified(folder, printed, *selection, status):
    (folder / "log").write_text(printed)
    fpconform("verify", folder / "log", *selection, "--json", folder / "out.json", status=status)
    return json.loads((folder / "out.json").read_text())["cases"]


def without_places(printed):
    """Firmware cuts long calls up, so a replay's rows have other numbers."""
    lines = [line for line in findings(printed) if line.startswith(("FAIL", "  "))]
    return [re.sub(r"row \d+ of a call of \d+", "", line) for line in lines]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "changes"),
    [
        (newlib, {}),
        (powerpc, {}),
        (powerpc, {"FIRMWARE": "firmware/example_board.c"}),
        (cortex_m, {}),
    ],
    ids=["newlib", "big-endian", "big-endian firmware", "64 KB board"],
)
def test_a_target_prints_what_the_host_does_and_its_record_is_judged_alike(
    mixed, tmp_path, target, changes
):
    suite, on_the_host, cases = mixed
    words = variables(target(), **changes, BUILD=tmp_path, BACKEND="wrong.c", RECORD=1)
    printed = make(suite, "check", *words, status=2).stdout
    assert without_places(printed) == without_places(on_the_host)
    assert "got 0x407c010000000000, expected 0x407c000000000000" in printed
    assert totals(printed) == totals(on_the_host)
    assert verified(tmp_path, printed, *MIXED, status=1) == cases


@pytest.mark.slow
def test_every_plain_conversion_fits_in_64_kb(tmp_path):
    """The link allows 64 KB with the stack. The machine has more flash than the one of 64 KB."""
    suite = generate(tmp_path, *PLAIN, "--rounding=all")
    cases = json.loads((tmp_path / "manifest.json").read_text())["cases"]
    # This backend accepts each case, and then ends it at once.
    (suite / "idle.c").write_text("int fpconform_backend(void) { return 7; }")
    words = variables(cortex_m("mps2-an385"), BACKEND="idle.c", RECORD=1)
    printed = make(suite, "check", *words, status=2).stdout
    assert printed.count("the backend returned 7") == len(cases)
    assert "out of memory" not in printed
    symbols = run(tool("arm-none-eabi-nm"), suite / "build/harness").stdout
    assert not re.search(r"malloc|sbrk|printf|fopen", symbols)


@pytest.mark.slow
def test_the_largest_plain_case_runs_on_a_board_of_64_kb(tmp_path):
    selection = ("--suite=edges", "--op=truncf", "--src=f64", "--dst=e3m4", "--rounding=stochastic")
    suite = generate(tmp_path, *selection)
    (suite / "rounds.c").write_text(ROUNDS)
    words = variables(cortex_m(), BACKEND="rounds.c", RECORD=1)
    printed = make(suite, "check", *words).stdout
    (case,) = verified(tmp_path, printed, status=0)
    assert (case["status"], case["checked"]) == ("pass", totals(printed)[4])
    assert case["either"]


@pytest.mark.slow
def test_a_board_sweeps_with_no_c_library_and_names_the_case_that_faults(tmp_path):
    suite = generate(tmp_path, "--suite=edges", "--op=truncf", "--src=f16", "--dst=e5m2")
    # All that it takes from outside is the compiler's own arithmetic.
    board = cortex_m() | {"LDFLAGS": f"-nostdlib -T {BOARD}/board.ld", "LDLIBS": "-lgcc"}
    source = (ROOT / "examples/c/backend.c").read_text()
    source = re.sub(r"if \(strcmp[^;]*;", "(void)c;", source)
    (suite / "bare.c").write_text(source)
    printed = make(suite, "sweep", *variables(board, BACKEND="bare.c")).stdout
    assert totals(printed) == (2, 0, 0, 0, 76 + (1 << 16), 0, 0)

    (suite / "bare.c").write_text(source.replace("return 0;", "__builtin_trap();"))
    printed = make(suite, "check", *variables(board, BACKEND="bare.c"), status=2).stdout
    assert "ERROR truncf-f16-f8E5M2-ocp-nearest_even: the processor faulted" in printed


@pytest.mark.slow
@pytest.mark.parametrize(("name", "level"), [("gcc", "-O2"), ("clang", "-O0"), ("clang", "-Os")])
def test_firmware_needs_only_a_backend_and_a_console(small, tmp_path, name, level):
    cc = compiler(name)
    headers = run(cc, "-print-file-name=include").stdout.strip()
    flags = f"{STRICT} {level} -fno-stack-protector -fno-pic -nostdinc -I{headers}"
    (tmp_path / "empty.c").write_text("typedef int unused;")
    words = (f"FIRMWARE={tmp_path}/empty.c", f"BACKEND={tmp_path}/empty.c", f"BUILD={tmp_path}")
    make(small, "harness", *words, f"CC={cc}", f"CFLAGS={flags}", "LDFLAGS=-r -nostdlib", "LDLIBS=")
    undefined = run(tool("nm"), "-u", tmp_path / "harness").stdout.split()[1::2]
    assert undefined == ["fpconform_backend", "fpconform_write"]


@pytest.mark.slow
def test_firmware_takes_makes_options_and_says_what_memory_it_lacks(small, tmp_path):
    words = (ON_THE_HOST, f"BUILD={tmp_path}")
    printed = make(small, "check", *words, "CASES=truncf-*-f8* extf-f4*", "VERBOSE=1").stdout
    assert [line.split("-")[0] for line in findings(printed)] == ["PASS extf", "PASS truncf"]
    assert "no case matches 'trunc'" in make(small, "check", *words, "CASES=trunc", status=2).stdout

    words += (f"CASES={FP8}",)
    printed = make(small, "check", *words, "CPPFLAGS=-DFPCONFORM_MEMORY=2000", status=2).stdout
    (advice,) = re.findall(r"out of memory; build with (\S+)", printed)
    assert totals(make(small, "check", *words, f"CPPFLAGS={advice}").stdout)[0] == 1


@pytest.mark.slow
def test_a_declined_case_needs_little_memory(tmp_path):
    suite = generate(tmp_path, "--suite=smoke")
    printed = make(suite, "check", ON_THE_HOST, "RECORD=1").stdout
    cases = verified(tmp_path, printed, "--suite=smoke", status=0)
    assert {case["status"] for case in cases if "." in case["op"]} == {"unsupported"}
    assert totals(printed)[0] == sum("." not in case["op"] for case in cases)


@pytest.mark.slow
def test_firmware_with_damaged_tables_does_not_pass(small, tmp_path):
    suite = shutil.copytree(small, tmp_path / "c")
    for path in (suite / "data").iterdir():
        content = gzip.decompress(path.read_bytes())
        path.write_bytes(gzip.compress(content[:-1] + bytes([content[-1] ^ 1])))
    printed = make(suite, "check", ON_THE_HOST, "RECORD=1", status=2).stdout
    assert "has the wrong checksum" in printed
    assert {case["status"] for case in verified(tmp_path, printed, status=3)} == {"error"}
    path.write_bytes(path.read_bytes()[:-9])
    assert "is missing or damaged" in make(suite, "check", ON_THE_HOST, status=2).stderr


@pytest.mark.slow
def test_an_emulators_status_alone_is_no_pass(mixed, tmp_path):
    suite, build = mixed[0], f"BUILD={tmp_path}"
    (tmp_path / "hides").write_text('"$@"; exit 0')
    (tmp_path / "fails").write_text('"$@"; exit 1')
    done = make(suite, "check", build, "BACKEND=wrong.c", f"RUN=sh {tmp_path}/hides", status=2)
    assert "did not say that the backend conforms" in done.stderr
    done = make(suite, "check", build, f"RUN=sh {tmp_path}/fails", status=2)
    assert "0 failed" in done.stdout


def ctest(suite, build, *definitions, status=0):
    run(tool("cmake"), "-S", suite, "-B", build, *(f"-D{each}" for each in definitions))
    run(tool("cmake"), "--build", build, "-j2")
    return run(tool("ctest"), "--test-dir", build, "-V", status=status).stdout


@pytest.mark.slow
def test_cmake_runs_a_cross_build_with_its_emulator(mixed, tmp_path):
    suite, target = mixed[0], powerpc()
    cross = (
        "CMAKE_SYSTEM_NAME=Linux",
        f"CMAKE_C_COMPILER={target['CC'].split()[0]}",
        "CMAKE_C_COMPILER_TARGET=powerpc-linux-gnu",
        f"CMAKE_EXE_LINKER_FLAGS={target['LDFLAGS']}",
        f"CMAKE_CROSSCOMPILING_EMULATOR={target['RUN']}",
    )
    assert f"{len(mixed[2])} passed, 0 failed" in ctest(suite, tmp_path, *cross)
    printed = ctest(suite, tmp_path, "FPCONFORM_BACKEND=wrong.c", "FPCONFORM_RECORD=ON", status=8)
    assert verified(tmp_path, printed, status=1) == mixed[2]


@pytest.mark.slow
def test_cmake_builds_firmware(small, tmp_path):
    target = cortex_m()
    printed = ctest(
        small,
        tmp_path,
        "CMAKE_SYSTEM_NAME=Generic",
        "CMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
        f"CMAKE_C_COMPILER={target['CC']}",
        f"CMAKE_C_FLAGS={target['CFLAGS']}",
        f"CMAKE_EXE_LINKER_FLAGS={target['LDFLAGS']}",
        f"CMAKE_CROSSCOMPILING_EMULATOR={target['RUN'].replace(' ', ';')}",
        f"FPCONFORM_FIRMWARE={target['FIRMWARE']}",
        f"FPCONFORM_CASES={FP8};extf-f4*",
        "FPCONFORM_SWEEP=ON",
    )
    assert "3 passed, 0 failed" in printed
