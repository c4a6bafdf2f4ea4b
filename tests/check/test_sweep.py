import hashlib
import json
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest

from check.sweeping import CASE, F16_CASE, FAULT, faulty_f16
from fpconform import Match, check_backend, expected
from support import check, fpconform, refusal, sample

NANS = 2 * (2**23 - 1)
SCALED_F16 = ("--op", "scaling_truncf", "--src", "f16", "--dst", "e2m1", "--sweep")

EDGES_AND_SWEEP = {"suite": "edges", "op": "truncf", "src": "f16", "dst": "e2m1", "sweep": True}


def backend(name):
    return f"{Path(__file__).with_name('sweeping.py')}:{name}"


def assert_the_fault(table, case):
    assert table["coverage"] == "exhaustive"
    assert (case["coverage"], case["wrong"]) == ("sweep", len(FAULT))
    assert (case["checked"], case["unspecified"]) == (2**32 - NANS, NANS)
    (failure,) = case["failures"]
    assert (failure["first"], failure["last"]) == (hex(FAULT[0]), hex(FAULT[-1]))
    assert (failure["count"], failure["got"], failure["expected"]) == (len(FAULT), "0x3", "0x7")


def start(*arguments, **options):
    # A shell's background job ignores SIGINT, and its children would too.
    interruptible = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)], preexec_fn=interruptible, **options
    )


def wait_for(folder, pattern):
    deadline = time.monotonic() + 120
    while not (found := list(folder.glob(pattern))):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found[0]


def assert_gone(pids):
    processes = [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]
    alive = psutil.wait_procs(processes, timeout=2)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


@pytest.fixture(scope="module")
def whole():
    return check(backend("faulty"), *CASE, "-j2", status=1, process=True)[1]


@pytest.mark.slow
def test_a_whole_f32_sweep_has_exact_counts_and_one_interval(whole):
    assert_the_fault(*whole)


def test_scales_and_a_backend_that_is_wrong_everywhere():
    _, cases = check(backend("noisy"), *SCALED_F16, "--scale=0x7f", "--scale=3", status=1)
    x = np.arange(2**16, dtype=np.uint16)
    want = expected("scaling_truncf", "f16", "e2m1", x, scale=[[3], [127]])
    specified, cases = want.match != Match.UNSPECIFIED, cases[1::2]
    for case in cases:
        assert (case["coverage"], case["checked"]) == ("sweep:3,127", specified.sum())
        assert case["wrong"] == (specified & (want.bits != x % 7)).sum()
        assert case["truncated"]
        assert len(json.dumps(case, indent=1)) < 1_000_000
    assert [case["failures"][0]["operands"]["scale"] for case in cases] == ["0x03", "0x01800000"]


def test_every_case_runs_its_table_too():
    selection = ("--suite=edges", "--src=f16", "--src=f64", "--src=e5m2", "--dst=e4m3fn")
    output, cases = check("ml_dtypes", *selection, "--sweep")
    assert "3 cases that cannot be swept" in output
    assert {(case["op"], case["src"], case["coverage"]) for case in cases if case["checked"]} == {
        ("truncf", "f16", "edges"),
        ("truncf", "f16", "sweep"),
        ("scaling_truncf", "f16", "edges"),
        ("scaling_truncf", "f16", "sweep:0,127,254"),
        ("truncf", "f64", "edges"),
        ("scaling_truncf", "f64", "edges"),
        ("convert", "f8E5M2", "exhaustive"),
    }


def test_the_tables_run_on_every_route_and_the_sweep_on_the_main_one():
    def right(case, x):
        return expected("truncf", "f16", "e2m1", x).bits

    right.routes = {"vector": lambda case, x: right(case, x) ^ (x == 1), "scalar": right}
    report = check_backend(right, suite="edges", op="truncf", src="f16", dst="e2m1", sweep=True)
    assert [(each["route"], each["coverage"], each["status"]) for each in report.cases] == [
        ("main", "edges", "pass"),
        ("vector", "edges", "fail"),
        ("scalar", "edges", "pass"),
        ("main", "sweep", "pass"),
    ]
    assert "1 case (see --route)" in report


@pytest.mark.parametrize("selection", ["--op=truncf --src=f64", "--op=mx.quantize --src=f32"])
def test_a_sweep_of_nothing_says_so_and_does_not_meet_require_all(selection):
    words = (backend("model"), *selection.split(), "--dst=e2m1", "--suite=edges", "--sweep")
    assert "nothing was swept" in check(*words)[0]
    check(*words, "--require-all", status=1)


def test_a_table_of_every_input_stands_for_its_sweep():
    assert "swept" not in check("ml_dtypes", "--op=extf", "--src=e2m1", "--sweep")[0]


@pytest.mark.slow
def test_a_crash_in_one_part_is_the_cases_error():
    _, (_, case) = check(backend("crashes_late"), *CASE, status=3, process=True)
    assert (case["status"], case["reason"]) == ("error", "crashed with SIGABRT")


def negate_odd_rows(x):
    """The next call undoes it."""
    x[1::2] ^= 0x8000


def toggle_one_bit(x):
    """The next call undoes it, and no answer changes."""
    x[-2] ^= 1


def shift_and_shift_back(x):
    """In the second and third calls."""
    if x[0] == 0x4000:
        x += 0x1000
    elif x[0] == 0x9000:
        x -= 0x1000


def nudge_in_the_second_call(x):
    """Every later answer is right, but two inputs are left out."""
    if x[0] == 0x4000:
        x[-2] -= 1


CHANGES = [negate_odd_rows, toggle_one_bit, shift_and_shift_back, nudge_in_the_second_call]


@pytest.mark.parametrize("fault", [None, 0x0100, 0xBFFE], ids=str)
@pytest.mark.parametrize("change", CHANGES)
def test_a_backend_that_writes_to_its_input_gets_every_input(change, fault, monkeypatch):
    monkeypatch.setattr("fpconform.check.sweep.running.CHUNK", 2**14)  # Four calls.
    seen = np.zeros(2**16, np.bool_)

    def writes(case, x):
        answer = expected("truncf", "f16", "e2m1", x).bits ^ (x == fault)
        seen[x] = True
        if len(x) == 2**14:
            change(x)
        return answer

    _, case = check_backend(writes, **EDGES_AND_SWEEP).cases
    assert seen.all()
    assert case["checked"] + case["unspecified"] == 2**16
    assert case["status"] == ("fail" if fault else "pass")
    found = [(int(each["first"], 16), each["count"]) for each in case["failures"]]
    assert found == ([(fault, 1)] if fault else [])


def test_no_answer_to_changed_inputs_is_left_with_the_parent(monkeypatch):
    """It would be reported if the backend then crashed."""
    words = []
    monkeypatch.setattr("fpconform.check.sweep.running.CHUNK", 2**14)
    monkeypatch.setattr("fpconform.check.sweep.running.leave_word", words.append)

    def writes(case, x):
        answer = expected("truncf", "f16", "e2m1", x).bits
        if x[0] == 0x4000:
            x[1:] = 0
        return answer

    assert check_backend(writes, op="truncf", src="f16", dst="e2m1", sweep=True).ok
    assert words == []


def test_a_wrong_answer_is_not_asked_for_again(monkeypatch):
    """A backend that is wrong only now and then might be right the second time."""
    monkeypatch.setattr("fpconform.check.sweep.running.CHUNK", 2**14)
    starts = []

    def flaky(case, x):
        if len(x) == 2**14:
            starts.append(int(x[0]))
        return expected("truncf", "f16", "e2m1", x).bits ^ (len(starts) == 3)

    _, case = check_backend(flaky, **EDGES_AND_SWEEP).cases
    assert starts == [0, 0x4000, 0x8000, 0xC000]
    assert case["wrong"] == 2**14


@pytest.fixture
def small_parts(monkeypatch):
    """A sweep of f16 then has four parts."""
    monkeypatch.setattr("fpconform.check.plan._PART_BITS", 14)


@pytest.mark.usefixtures("small_parts")
def test_an_interval_is_joined_across_parts_and_shards(tmp_path):
    _, (table, case) = check(backend("faulty_f16"), *F16_CASE, status=1)
    (failure,) = case["failures"]
    assert (failure["first"], failure["last"], failure["count"]) == ("0x3ff0", "0x400f", 32)
    assert (case["wrong"], case["checked"] + case["unspecified"]) == (32, 2**16)
    assert_shards_merge(tmp_path, "faulty_f16", F16_CASE, [table, case], statuses=(1, 1, 0))


@pytest.mark.usefixtures("small_parts")
def test_an_interrupted_sweep_does_only_the_parts_that_are_left(tmp_path):
    report, starts = tmp_path / "report.json", []
    options = EDGES_AND_SWEEP

    def interrupted(case, x):
        if len(x) == 2**14:
            starts.append(int(x[0]) >> 14)
        if starts == [0, 1] and len(x) == 2**14:
            raise KeyboardInterrupt
        return faulty_f16(case, x)

    with pytest.raises(KeyboardInterrupt):
        check_backend(interrupted, **options, json=report)
    assert not json.loads(report.read_text())["complete"]
    resumed = check_backend(interrupted, **options, json=report, resume=True)
    assert starts == [0, 1, 1, 2, 3]
    assert resumed.cases == check_backend(faulty_f16, **options).cases


@pytest.mark.slow
def test_shards_merge_into_the_whole(tmp_path, whole):
    assert_shards_merge(tmp_path, "faulty", CASE, whole, statuses=(1, 1, 1))


def assert_shards_merge(tmp_path, name, selection, whole, statuses):
    files = [tmp_path / f"{number}.json" for number in (1, 2, 3)]
    for number, (file, status) in enumerate(zip(files, statuses, strict=True), 1):
        arguments = (backend(name), *selection, f"--shard={number}/3", "--json", file)
        fpconform("check", *arguments, status=status)
    fpconform("merge", *files[::-1], "--json", tmp_path / "all.json", status=1)
    assert json.loads((tmp_path / "all.json").read_text())["cases"] == whole

    assert "shard 2/3 is missing" in refusal("merge", files[0], files[2])
    assert "overlap" in refusal("merge", *files, files[1])
    check(backend(name), *selection[:-1], "--shard=3/3")  # An empty shard.
    fpconform("check", backend(name), *selection[:-1], "--shard=3/3", "--json", files[2])
    assert "different cases" in refusal("merge", *files)
    files[2].write_text(files[0].read_text()[:-99])
    assert "cut short" in refusal("merge", *files)


def test_a_shard_is_empty_only_if_another_has_work():
    selection = ("--op=truncf", "--src=f32", "--dst=e5m2", "--dst=e4m3fn", "--shard=1/2")
    _, (case,) = check(sample("right"), *selection)
    assert case["status"] == "unsupported"
    check(sample("declines"), *selection, status=3)


@pytest.mark.slow
def test_ctrl_c_stops_every_child_and_the_sweep_resumes(tmp_path, whole):
    report = tmp_path / "report.json"
    arguments = ("check", backend("gated"), *CASE, "--json", report, "--resume")
    process = start("-m", "fpconform", *arguments, env={**os.environ, "GATE": str(tmp_path)})
    pids = wait_for(tmp_path, "waiting-*").name.split("-")[2:]
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert_gone(map(int, pids))
    so_far = json.loads(report.read_text())
    assert not so_far["complete"]
    assert so_far["cases"][1]["checked"] == 20 << 26
    assert "interrupted" in refusal("merge", report)
    assert "another backend" in refusal(*arguments, "--profile=ocp-sat")

    (tmp_path / "go").touch()
    fpconform(*arguments, env={"GATE": tmp_path}, status=1, process=True)
    assert json.loads(report.read_text())["cases"] == whole
    assert (tmp_path / "parts").read_text().split() == [*map(str, [*range(21), *range(20, 64)])]


@pytest.mark.slow
def test_a_cluster_with_no_workers_or_other_code_is_refused(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("fpconform.check.cluster._WORKER_SECONDS", 0)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=0, **options) as cluster:
        words = ("check", "ml_dtypes", "--scheduler", cluster.scheduler_address)
        assert "has had no workers" in refusal(*words)
        cluster.scale(1)
        cluster.wait_for_workers(1)
        monkeypatch.setattr(hashlib, "sha256", hashlib.sha512)  # Here only, not in the worker.
        assert "has another fpconform" in refusal(*words)


@pytest.mark.slow
def test_a_dask_cluster_survives_a_killed_worker(tmp_path, whole):
    pytest.importorskip("distributed")
    address, report = tmp_path / "scheduler.json", tmp_path / "report.json"
    common = ("--host=127.0.0.1", "--no-dashboard", f"--scheduler-file={address}")
    options = {"env": {**os.environ, "GATE": str(tmp_path)}, "stderr": subprocess.DEVNULL}
    scheduler = (
        "-m",
        "distributed.cli.dask_scheduler",
        "--port=0",
        "--dashboard-address=127.0.0.1:0",
    )
    worker = ("-m", "distributed.cli.dask_worker", "--nthreads=1", "--no-nanny")
    processes = [start(*command, *common, **options) for command in (scheduler, worker, worker)]
    try:
        wait_for(tmp_path, address.name)
        time.sleep(0.2)
        where = json.loads(address.read_text())["address"]
        arguments = ("check", backend("gated"), *CASE, "--scheduler", where, "--json", report)
        processes.append(start("-m", "fpconform", *arguments))
        victim, *children = map(int, wait_for(tmp_path, "waiting-*").name.split("-")[1:])
        assert victim in (processes[1].pid, processes[2].pid)
        os.kill(victim, signal.SIGKILL)
        assert_gone(children)
        (tmp_path / "go").touch()
        assert processes[-1].wait(120) == 1
    finally:
        for process in processes:
            process.kill()
    assert json.loads(report.read_text())["cases"] == whole
    assert len((tmp_path / "parts").read_text().split()) > 64


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--scale=1", "goes with --sweep"),
        ("--sweep --scale=256", "from 0 to 255"),
        ("--shard=0/2", "from 1 to N"),
        ("--resume", "--json"),
        ("--sweep --shard=1/2 --write-baseline=b.toml", "merge"),
    ],
)
def test_bad_options(tmp_path, arguments, message):
    assert message in refusal("check", "ml_dtypes", *arguments.split(), cwd=tmp_path)
