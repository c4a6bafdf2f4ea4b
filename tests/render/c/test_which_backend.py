"""Each run of the C suite tests the backend that it was given, and says which."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import run, slow, tool
from support.c import generate, make

WRONG = """
#include <string.h>
#include "fpconform.h"
int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  (void)c;
  memset(out, 0x55, 2 * in->count);
  return 0;
}
"""
# An emulator that starts only when it is told to.
WAITS = """
touch started
for _ in $(seq 1200); do [ -f go ] && exec "$@"; sleep 0.1; done
exit 9
"""
BOARD = "firmware/example_board.c"


@pytest.fixture
def suite(tmp_path):
    suite = generate(tmp_path, "--op=extf", "--src=e2m1", "--dst=f16")
    (suite / "wrong.c").write_text(WRONG)
    return suite


@pytest.mark.parametrize("goal", ["check", slow("sweep"), slow("harness")])
def test_another_make_does_not_replace_the_backend_of_a_run(suite, goal):
    (suite / "waits").write_text(WAITS)
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(make, suite, "check", "BACKEND=wrong.c", "RUN=sh waits", status=2)
        try:
            while not ((suite / "started").exists() or first.done()):
                time.sleep(0.05)
            make(suite, goal)
        finally:
            (suite / "go").touch()
    assert "0 passed, 1 failed" in first.result().stdout
    assert not list(suite.glob("build/run.*"))
    assert "Backend: wrong.c\n" in run(suite / "build/harness", cwd=suite, status=1).stdout


def test_firmware_names_its_backend(suite):
    printed = make(suite, "check", f"FIRMWARE={BOARD}", "BACKNED=wrong.c").stdout
    assert "Backend: example_backend.c\n" in printed
    odd = 'my "own" 100% ??! back\\end\'s.c'
    shutil.copy(suite / "wrong.c", suite / odd)
    printed = make(suite, "check", f"FIRMWARE={BOARD}", f"BACKEND={odd}", status=2).stdout
    assert f"Backend: {odd}\n" in printed


@pytest.mark.parametrize("firmware", ["", slow(BOARD)])
def test_each_cmake_build_names_and_tests_its_own_backend(suite, tmp_path, firmware):
    builds = {"BACKEND": ("example_backend.c", 0), "FPCONFORM_BACKEND": ("wrong.c", 8)}
    for variable in builds:
        words = (f"-D{variable}=wrong.c", f"-DFPCONFORM_FIRMWARE={firmware}")
        run(tool("cmake"), "-S", suite, "-B", tmp_path / variable, *words)
        run(tool("cmake"), "--build", tmp_path / variable)
    for variable, (name, status) in builds.items():
        done = run(tool("ctest"), "--test-dir", tmp_path / variable, "-V", status=status)
        assert f"Backend: {name}\n" in done.stdout


def test_the_harness_drops_no_value(suite):
    make(suite, "harness")
    for option in ("--data", "--name", "--passed"):
        for words, message in (([option, "data"] * 2, "given twice"), ([option, ""], "empty")):
            assert message in run(suite / "build/harness", *words, cwd=suite, status=2).stderr
