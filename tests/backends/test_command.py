import shlex
import sys

import psutil
import pytest

from support import check, refusal, slow

# Widens f8E5M2 to f16. The profile's name chooses a fault.
FAULTY = r"""#!/bin/sh
echo $$ >>"$1"
while read -r _ id op src dst profile rounding scale_format index rows results fields; do
  [ "$op $src $dst $scale_format $index $results $fields" = "extf f8E5M2 f16 - 0 1 x" ] || exit 9
  case $profile in
    declines) echo "unsupported no such mode"; continue ;;
    banner) echo "Simulator 1.0" ;;
    exits) echo "no licence" >&2; exit 4 ;;
    crashes) kill -SEGV $$ ;;
    orphans) sleep 60 & exit 5 ;;
    closes) exec sleep 60 >&- ;;
    floods-stderr) yes noise >&2 ;;
    logs) echo "a log line" >&2 ;;
    comments) printf '# reset done\nVCD info: dumpfile w.vcd opened for output.\n' ;;
  esac
  echo ok
  case $profile in
    endless-rows) read -r x; exec yes 0 ;;
    endless-blanks) read -r x; exec yes '' ;;
    endless-line) read -r x; exec cat /dev/zero ;;
  esac
  while read -r x && [ "$x" != end ]; do
    case $profile:$x in
      junk:07) printf 'r\377sult\n' ;;
      too-few:07) ;;
      too-many:07) echo 0700; echo 0700 ;;
      two-fields:07) echo 07 00 ;;
      too-wide:07) echo 10000 ;;
      wrong:07) echo 0701 ;;
      comments:*) printf '  // t = 5\n%s00\n#\n' "$x" ;;
      commented-out:07) echo '# 0700' ;;
      untidy:*) printf ' 0X%X\t\r\n' $((0x$x << 8)) ;;
      *) echo "${x}00" ;;
    esac
  done
  case $profile in
    trails) printf 'end\nbye\n' ;;
    comments) printf 'end\n# idle\n' ;;
    *) echo end ;;
  esac
done
"""
FAULTS = {
    "banner": "'Simulator 1.0' to a `case` line",
    "exits": "exited with status 4 before it had answered; stderr: 'no licence'",
    "crashes": "crashed with SIGSEGV",
    "orphans": "exited with status 5",
    "closes": "closed its stdout",
    "floods-stderr": "over 64 KiB to stderr",
    "endless-rows": "more lines of results than",
    "endless-blanks": "printed '' in place of a hex number",
    "endless-line": "a line of over 4096 bytes",
    "junk": "sult' in place of a hex number for row 7 of 256",
    "too-few": "after 255 lines of results for 256 rows",
    "commented-out": "after 255 lines of results for 256 rows",
    "too-many": "more lines of results than the call's 256 rows",
    "two-fields": "'07 00' in place of a hex number",
    "too-wide": "0x10000, wider than 16 bits",
    "trails": "after `end`",
}
# Reads a whole call before it answers, and takes its answers from the model.
WHOLE_CALLS = """
import sys
import numpy as np
import fpconform
from fpconform.harness.words import pack
from fpconform.model.format_file import find_format

for header in sys.stdin:
    _, _, op, src, dst, profile, rounding, scale, index, rows, results, *fields = header.split()
    print("ok", flush=True)
    lines = [next(sys.stdin).split() for _ in range(int(rows))]
    assert next(sys.stdin) == "end\\n"
    grid = np.array([[int(word, 16) for word in line] for line in lines], np.uint64)
    names = np.array([field.rstrip("0123456789") for field in fields])
    operands = {name: grid[:, names == name] for name in names.tolist()}
    operands = {name: each[:, 0] if each.shape[1] == 1 else each for name, each in operands.items()}
    bits = fpconform.expected(
        op, src, dst, profile=profile, rounding=rounding, scale_format=scale.strip("-"),
        index=int(index), **operands,
    ).bits
    words = pack(bits, find_format(dst).bits) if op.startswith(("amdgpu", "ptx")) else bits
    for row in words.reshape(int(rows), int(results)).tolist():
        print(*map(hex, row))
    print("end", flush=True)
"""
SELECT = ("--op", "extf", "--src", "f8E5M2", "--dst", "f16")


def run_faulty(folder, names, status, process=False):
    """The cases, and the ids of the processes that served them."""
    script = folder / "a script; $HOME.sh"
    script.write_text(FAULTY)
    script.chmod(0o755)
    arguments = []
    for name in names:
        (folder / f"{name}.toml").write_text('extends = "ocp"')
        arguments += ["--profile", folder / f"{name}.toml"]
    command = shlex.join([str(script), str(folder / "pids")])
    _, cases = check(
        f"exec:{command}", *SELECT, *arguments, "--timeout", 20, status=status, process=process
    )
    return cases, [int(line) for line in (folder / "pids").read_text().split()]


def test_one_process_serves_every_case(tmp_path):
    cases, pids = run_faulty(tmp_path, ["declines", "untidy", "logs", "wrong", "right"], 1)
    assert [case["status"] for case in cases] == ["unsupported", "pass", "pass", "fail", "pass"]
    assert cases[0]["reason"] == "no such mode"
    assert [(each["first"], each["got"]) for each in cases[3]["failures"]] == [("0x07", "0x0701")]
    assert len(pids) == 1
    assert not psutil.pid_exists(pids[0])


def test_comment_lines_may_come_anywhere(tmp_path):
    cases, _ = run_faulty(tmp_path, ["comments", "right"], 0)
    assert [(case["status"], case["checked"]) for case in cases] == [("pass", 256)] * 2


@pytest.mark.slow
def test_each_fault_is_its_own_cases(tmp_path):
    (*broken, last), pids = run_faulty(tmp_path, [*FAULTS, "right"], 3, process=True)
    for case, reason in zip(broken, FAULTS.values(), strict=True):
        assert case["status"] == "error"
        assert reason in case["reason"], case["id"]
    assert last["status"] == "pass"
    assert len(pids) == len(FAULTS) + 1
    assert not any(map(psutil.pid_exists, pids))


@pytest.mark.slow
def test_a_silent_program_times_out():
    _, (case,) = check("exec:sleep 60", *SELECT, "--timeout", 1, status=3, process=True)
    assert "hung" in case["reason"]


@pytest.mark.parametrize(
    "select",
    [
        slow(("--suite", "smoke")),
        ("--op=scaling_extf", "--src=f8E4M3FN", "--dst=f64"),  # Far more than a pipe holds.
    ],
)
def test_a_program_that_buffers_whole_calls(tmp_path, select):
    (tmp_path / "whole.py").write_text(WHOLE_CALLS)
    _, cases = check(f"exec:{shlex.join([sys.executable, str(tmp_path / 'whole.py')])}", *select)
    assert {case["status"] for case in cases} == {"pass"}


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("", "needs a command"),
        ("sh 'open", "No closing quotation"),
        ("./absent", "No such file"),
        ("./no-interpreter", "#! line"),
    ],
)
def test_a_command_that_cannot_start_is_refused(tmp_path, command, reason):
    (tmp_path / "no-interpreter").write_text("echo ok\n")
    (tmp_path / "no-interpreter").chmod(0o755)
    assert reason in refusal("check", f"exec:{command}", cwd=tmp_path)
