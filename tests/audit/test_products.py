"""`fpconform audit --op dot`, as a user runs it."""

import json
import tomllib

import pytest

from support import ROOT, fpconform, refusal

MEMBERS = ("fraction_bits", "result_bits", "group", "rounding", "promotion")


def subject(name):
    return f"{ROOT / 'tests/families/dot/probing/adders.py'}:{name}"


def audit(folder, name, *options, **how):
    path = folder / "audit.json"
    done = fpconform("audit", subject(name), "--op=dot", f"--json={path}", *options, **how)
    return " ".join((done.stdout + done.stderr).split()), json.loads(path.read_text())["columns"]


@pytest.mark.slow
def test_a_kernel_with_only_block_scales_aligned_shapes_and_bf16_is_identified(tmp_path):
    files = (f"--html={tmp_path}/a.html", f"--write-profile={tmp_path}/seen.toml")
    printed, (column,) = audit(tmp_path, "deep_gemm", *files)
    assert [column["accumulator"][name] for name in MEMBERS] == [13, 13, 32, "toward_zero", 128]
    assert "fp8.dot.block f8E4M3FN -> bf16" in printed
    assert "same step as: hopper" in printed
    page = (tmp_path / "a.html").read_text()
    assert "promotion to f32 every 128" in page
    assert "<dd>hopper</dd>" in page
    written = tomllib.loads((tmp_path / "seen.toml").read_text())
    assert (written["accumulator_bits"], written["into"]["f16"]["accumulator_bits"]) == (14, 11)


@pytest.mark.slow
def test_a_backend_passes_under_the_written_profile_and_not_without_it(tmp_path):
    path = tmp_path / "seen.toml"
    printed, _ = audit(tmp_path, "narrow", f"--write-profile={path}", status=1)
    assert "ocp forbids these answers" in printed
    wanted = {
        "dot_group": 12,
        "dot_fraction_bits": 9,
        "dot_exponent": "product",
        "dot_alignment": "downward",
        "dot_result_bits": 10,
        "dot_rounding": "upward",
        "accumulator_bits": 10,
    }
    assert wanted.items() <= tomllib.loads(path.read_text()).items()
    selection = ("--op=dot", "--src=e4m3fn", "--src2=e4m3fn", "--dst=f32", "--suite=edges")
    fpconform("check", subject("narrow"), *selection, status=1)
    fpconform("check", subject("narrow"), *selection, f"--profile={path}")


@pytest.mark.slow
def test_junk_fails_and_gets_no_profile(tmp_path):
    printed, (column,) = audit(tmp_path, "junk", f"--html={tmp_path}/a.html", status=1)
    assert "fit no model" in printed
    assert "not confirmed" in (tmp_path / "a.html").read_text()
    assert {column["accumulator"][name] for name in MEMBERS} == {None}
    assert "12345" in column["forbidden"][0]["text"]

    printed, _ = audit(tmp_path, "junk", f"--write-profile={tmp_path}/seen.toml", status=3)
    assert "not written: the answers fit no model" in printed
    assert not (tmp_path / "seen.toml").exists()


@pytest.mark.slow
def test_the_element_format_is_the_first_that_is_answered_or_each_that_is_named(tmp_path):
    _, (column,) = audit(tmp_path, "fnuz_rows")
    assert column["accumulator"]["operation"] == "fp8.dot.row f8E4M3FNUZ -> f32"
    _, (answered, declined) = audit(tmp_path, "f64", "--dst=e5m2", "--dst=e5m2fnuz", status=3)
    assert answered["accumulator"]["operation"] == "dot f8E5M2 -> f32"
    assert declined["title"].endswith("f8E5M2FNUZ")
    assert "declined" in declined["error"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("how", "words"),
    [("raise", "KeyError"), ("decline", "had accepted"), ("crash", "7"), ("hang", "5 s")],
)
def test_a_backend_that_breaks_on_a_later_call_has_no_accumulator(tmp_path, how, words):
    _, (column,) = audit(
        tmp_path,
        "broken",
        f"--timeout={5 if how == 'hang' else 60}",
        status=3,
        env={"HOW": how},
        process=how in ("crash", "hang"),
    )
    assert words in column["error"]
    assert column["accumulator"] is None


def test_a_backend_without_such_a_product_does_not_pass(tmp_path):
    printed, _ = audit(tmp_path, "no_products", status=3)
    assert "ERROR nothing was checked" in printed


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--op=truncf"], "no probes for --op truncf: choose from dot"),
        (["--op=dott"], "did you mean dot?"),
        (["--op=dot", "--dst=e2m1"], "f4E2M1FN cannot show"),
        (["--op=dot", "--dst=f32"], "narrow format"),
        (["--op=dot", "--profile=ada"], "no --profile"),
        (["--op=dot", "--dst=e5m2", "--dst=e4m3fn", "--write-profile=a.toml"], "one --dst"),
    ],
)
def test_options_that_cannot_be_probed_are_refused(options, words):
    assert words in refusal("audit", subject("f64"), *options)
