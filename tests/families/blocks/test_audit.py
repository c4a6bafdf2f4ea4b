import json

import pytest

from support import ROOT, fpconform


def audit(folder, *arguments, status):
    report = folder / "audit.json"
    options = {"status": status, "env": {"PYTHONPATH": f"{folder}:{ROOT / 'tests'}"}}
    fpconform("audit", *arguments, "--dst", "e2m1", "--json", report, **options)
    (table,) = json.loads(report.read_text())["tables"]
    return {row["name"]: row["cells"] for row in table["rows"]}


@pytest.mark.parametrize(
    ("fault", "bug", "rule"),
    [
        ("rounds_the_maximum_first", False, "floor"),
        ("rounds_the_maximum_first", True, "even"),
        ("divides_by_six_before_taking_the_exponent", True, "floor of the maximum over the"),
        ("stops_one_short", True, "floor, "),
    ],
)
def test_the_scale_rule_is_named(tmp_path, fault, bug, rule):
    (tmp_path / "subject.py").write_text(
        f"from zoo import FAULTS\nbackend = FAULTS[{fault!r}].backend({bug})"
    )
    rows = audit(tmp_path, "subject:backend", status=int(bug))
    (cell,) = rows["scale rule, floor"]
    assert cell["answer"].startswith(rule)
    assert cell["verdict"] == ("forbidden" if bug else "required")
    assert "scale rule, ceil" not in rows


def test_profiles_answer_for_blocks_and_pairs(tmp_path):
    rows = audit(tmp_path, "--profile=cuda-sat", "--profile=gfx950", "--profile=torchao", status=0)
    names = ("block overflow", "PTX NaN in", "huge NVFP4 block's scale")
    assert [rows[name][0]["answer"] for name in names] == ["6", "6", "448"]
    for block in ("zero", "NaN", "Inf"):
        assert rows[f"{block} block's scale"][0]["verdict"] == "open"
    assert [rows[f"{block} block's scale"][2]["bits"] for block in ("zero", "zero NVFP4")] == [
        "0x00",
        "0x08",
    ]
    assert rows["PTX relu"][1]["verdict"] == "unsupported"
