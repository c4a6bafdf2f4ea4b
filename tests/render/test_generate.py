import fcntl
import json
import os
import pty
import subprocess
import sys
import time
from pathlib import Path

import pytest

from fpconform.catalog.selection import Selection
from fpconform.render import generate
from fpconform.render.manifest import file_digest
from support import fpconform, refusal, slow
from support.in_process import isolated

ONE_CASE = ("--op", "extf", "--src", "e2m1", "--dst", "f32")
ID = "extf-f4E2M1FN-f32-ocp-nearest_even"


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.mark.slow
def test_output_is_the_same_for_any_folder_and_worker_count(tmp_path):
    everything = ("--suite", "smoke", "--emit", "npz,csv,json,hex,pytest,mlir,c")
    for name, number in (("a", 1), ("b", 3)):
        arguments = (*everything, f"-j{number}", "-o", tmp_path / name)
        fpconform("generate", *arguments, env={"PYTHONHASHSEED": number}, process=True)
    files = snapshot(tmp_path / "a")
    assert files == snapshot(tmp_path / "b")

    manifest = json.loads(files.pop("manifest.json"))
    assert manifest["files"].keys() == files.keys()
    assert {case["profile"] for case in manifest["mlir_cases"]} >= {"mlir"}
    assert all(f"vectors/{case['id']}.npz" in files for case in manifest["cases"])
    scripts = [content for name, content in files.items() if name.endswith(".py")]
    assert not any(b"import fpconform\n" in text or b"from fpconform." in text for text in scripts)


def test_check_finds_drift_and_writes_nothing(tmp_path):
    out = tmp_path / "out"
    arguments = ("generate", *ONE_CASE, "--emit", "npz,csv", "-o", out)
    fpconform(*arguments, "--check", status=1)
    assert not out.exists()
    fpconform(*arguments)
    (out / "notes.txt").write_text("mine")
    fpconform(*arguments, "--check")

    with (out / f"vectors/{ID}.npz").open("ab") as file:
        file.write(b"\0\0")
    (out / f"vectors/{ID}.csv").unlink()
    before = snapshot(out)
    report = fpconform(*arguments, "--check", status=1).stdout
    assert f"changed: vectors/{ID}.npz" in report
    assert f"missing: vectors/{ID}.csv" in report
    assert snapshot(out) == before
    fewer = fpconform("generate", *ONE_CASE, "--emit", "csv", "-o", out, "--check", status=1)
    assert f"no longer generated: vectors/{ID}.npz" in fewer.stdout


def test_the_manifest_has_the_digests_of_packed_files_as_they_lie_on_disk(tmp_path):
    fpconform("generate", *ONE_CASE, "--emit", "npz,pytest,c", "-o", tmp_path)
    listed = json.loads((tmp_path / "manifest.json").read_bytes())["files"]
    assert {"npz", "gz"} <= {name.rpartition(".")[2] for name in listed}
    assert listed == {name: file_digest(name, (tmp_path / name).read_bytes()) for name in listed}


def test_a_new_selection_removes_only_generated_files(tmp_path):
    fpconform("generate", *ONE_CASE, "--emit", "csv,pytest", "-o", tmp_path)
    (tmp_path / "vectors/mine.csv").write_text("mine")
    fpconform("generate", *ONE_CASE, "--emit", "hex", "-o", tmp_path)
    assert set(snapshot(tmp_path)) == {"manifest.json", f"vectors/{ID}.hex", "vectors/mine.csv"}
    assert not (tmp_path / "pytest").exists()


def test_an_edit_to_a_generated_file_is_kept(tmp_path):
    arguments = ("generate", *ONE_CASE, "--emit", "csv", "-o", tmp_path)
    fpconform(*arguments)
    (tmp_path / f"vectors/{ID}.csv").write_text("my work")
    assert f"{ID}.csv.edited" in fpconform(*arguments).stderr
    assert (tmp_path / f"vectors/{ID}.csv.edited").read_text() == "my work"
    fpconform(*arguments, "--check")


@pytest.mark.parametrize("name", ["manifest.json", "vectors", f"vectors/{ID}.npz", "c/Makefile"])
def test_a_users_file_in_the_way_stops_everything(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("{}")
    assert name in refusal("generate", *ONE_CASE, "-o", tmp_path)
    assert snapshot(tmp_path) == {name: b"{}"}


def test_a_manifest_cannot_claim_files_outside_its_folder(tmp_path):
    (tmp_path / "precious").write_text("mine")
    (tmp_path / "out").mkdir()
    claim = {"schema": 1, "generator": "fpconform", "files": {"../precious": ""}}
    (tmp_path / "out/manifest.json").write_text(json.dumps(claim))
    assert "not a manifest" in refusal("generate", *ONE_CASE, "-o", tmp_path / "out")
    assert (tmp_path / "precious").read_text() == "mine"


def test_a_folder_that_cannot_be_made_or_is_in_use(tmp_path):
    (tmp_path / "file").touch()
    assert "not a folder" in refusal("generate", *ONE_CASE, "-o", tmp_path / "file")
    assert "cannot write" in refusal("generate", *ONE_CASE, "-o", tmp_path / "file/out")
    descriptor = os.open(tmp_path, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    assert "another" in refusal("generate", *ONE_CASE, "-o", tmp_path)
    os.close(descriptor)


@pytest.mark.parametrize("signal", ["terminate", slow("kill")])
def test_an_interrupted_run_leaves_the_old_suite_whole(tmp_path, signal):
    arguments = ("generate", *ONE_CASE, "-o", tmp_path)
    fpconform(*arguments)
    before = snapshot(tmp_path)
    process = subprocess.Popen([sys.executable, "-m", "fpconform", "generate", "-o", tmp_path])
    while not (tmp_path / ".fpconform-staging/vectors").exists():
        assert process.poll() is None
        time.sleep(0.02)
    getattr(process, signal)()
    assert process.wait() in (130, -9)
    fpconform(*arguments, "--check")
    fpconform(*arguments)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("moving", ["conftest.py", "test_conformance.py"])
def test_an_interruption_among_the_final_moves_leaves_nothing_that_runs(
    tmp_path, monkeypatch, moving
):
    def run(target):
        request = generate.Generation(Selection(op=("extf",), src=("e2m1",), dst=(target,)))
        with isolated():
            generate.generate(request, tmp_path, 1, lambda *progress: None)

    def move(source, target):
        if target.name == moving:
            raise KeyboardInterrupt
        Path(source).replace(target)

    run("f32")
    before = snapshot(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("shutil.move", move)
        with pytest.raises(KeyboardInterrupt):
            run("f16")
    for name in ("manifest.json", "pytest/cases.json", "mlir/lit.cfg.py", "c/Makefile"):
        assert name in before
        assert not (tmp_path / name).exists()
    run("f32")
    assert snapshot(tmp_path) == before


def test_progress_shows_only_on_a_terminal(tmp_path):
    arguments = ["generate", *ONE_CASE, "--emit", "npz", "-o", tmp_path]
    assert fpconform(*arguments).stderr == ""
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    command = [sys.executable, "-m", "fpconform", *arguments]
    subprocess.run(command, stderr=theirs, env=environment, check=True)
    assert b"Generating" in os.read(ours, 1 << 16)
