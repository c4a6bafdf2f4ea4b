"""Every form of vector file holds the same table, read here as a user would."""

import csv
import hashlib
import json
import re

import numpy as np
import pytest

import fpconform as library
from support import fpconform, run, tool

SUITE = """
[[cases]]
op = ["truncf", "scaling_truncf"]
src = "f64"
dst = "f6E2M3FN"
inputs = "smoke"

[[cases]]
op = "truncf"
src = "f32"
dst = "f8E4M3FN"
rounding = "stochastic"
inputs = "smoke"

[[cases]]
op = "amdgpu.packed_trunc_2xfp8"
dst = "f8E5M2FNUZ"
index = 1
inputs = "edges"
"""
MATCHES = ["exact", "any_nan", "unspecified", "either"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "suite.toml").write_text(SUITE)
    fpconform(
        "generate",
        "--suite",
        "suite.toml",
        "--emit",
        "npz,csv,json,hex,testfloat",
        "-o",
        ".",
        cwd=folder,
    )
    return folder


@pytest.fixture(params=range(4))
def case(request, out):
    return json.loads((out / "manifest.json").read_text())["cases"][request.param]


def arrays(out, case):
    return dict(np.load(out / f"vectors/{case['id']}.npz", allow_pickle=False))


def fields(out, case):
    return {
        name + (str(number) if values.ndim > 1 else ""): column.tolist()
        for name, values in arrays(out, case).items()
        for number, column in enumerate(values.reshape(len(values), -1).T)
    }


def test_npz_holds_the_models_answers_and_the_manifests_digest(out, case):
    columns = arrays(out, case)
    assert list(columns) == case["columns"]
    assert ("other" in columns) == (case["rounding"] == "stochastic")
    digest = hashlib.sha256()
    for name, values in columns.items():
        digest.update(f"{name} {values.dtype} {len(values)} {values[0].size}\n".encode())
        digest.update(values.tobytes())
    assert digest.hexdigest() == case["sha256"]

    bits, match, other = (columns.pop(name, 0) for name in ("expected", "match", "other"))
    names = {key: case[key] for key in ("op", "src", "dst", "profile", "rounding", "index")}
    want = library.expected(**names, **columns)
    assert (want.bits == bits).all()
    assert (want.match == match).all()
    assert (want.other == other).all()
    assert case["checked"] == np.count_nonzero(match != 2)


def test_csv(out, case):
    with (out / f"vectors/{case['id']}.csv").open(newline="") as file:
        columns = list(zip(*csv.reader(file), strict=True))
    found = {
        name: [MATCHES.index(cell) if "match" in name else int(cell, 0) for cell in cells]
        for name, *cells in columns
    }
    assert list(found.items()) == list(fields(out, case).items())


def test_json(out, case):
    document = json.loads((out / f"vectors/{case['id']}.json").read_text())
    assert (document["schema"], document["id"], document["op"]) == (1, case["id"], case["op"])
    for name, values in fields(out, case).items():
        assert [int(cell, 0) for cell in document[name]] == values


def test_testfloat_has_fixed_width_capitals_and_flags_where_there_are_any(out, case):
    text = (out / f"vectors/{case['id']}.tf").read_text()
    assert re.fullmatch("[0-9A-F \n]+", text)
    assert len(set(map(len, text.splitlines()))) == 1
    found = [[int(word, 16) for word in line.split()] for line in text.splitlines()]
    columns = arrays(out, case)
    operands = {name: columns[name] for name in ("x", "scale", "seed", "old") if name in columns}
    wanted = [*operands.values(), columns["expected"]]
    specified = (columns["match"] != 2).reshape(case["rows"], -1).all(axis=1)
    if case["op"].startswith("amdgpu"):
        wanted[-1] = columns["expected"].view("<u4")
    if case["op"] == "truncf":
        names = {key: case[key] for key in ("src", "dst", "rounding")}
        flags = library.expected("truncf.flags", **names, **operands)
        wanted.append(flags.bits)
        specified &= flags.match != 2
    assert found == np.column_stack(wanted)[specified].tolist()


def test_hex_is_read_by_readmemh(out, case, tmp_path):
    path = out / f"vectors/{case['id']}.hex"
    lines = [line for line in path.read_text().splitlines() if not line.startswith("//")]
    assert len({len(line) for line in lines}) == 1
    wanted = [value for row in zip(*fields(out, case).values(), strict=True) for value in row]
    (tmp_path / "read.v").write_text(f"""
        module read;
          reg [63:0] memory [0:{len(wanted) - 1}];
          integer i;
          initial begin
            $readmemh("{path}", memory);
            for (i = 0; i < {len(wanted)}; i = i + 1) $display("%h", memory[i]);
          end
        endmodule""")
    run(tool("iverilog"), "-o", "read", "read.v", cwd=tmp_path)
    printed = run(tool("vvp"), "read", cwd=tmp_path).stdout.split()
    assert [int(word, 16) for word in printed] == wanted
