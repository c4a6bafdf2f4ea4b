"""The AMD tests of `--emit upstream`, under a lit configuration like llvm-project's."""

import re
from pathlib import PurePosixPath

import pytest

from fpconform.catalog.selection import Selection
from fpconform.families.amd import AMD
from fpconform.mlir.lit_files import render_pieces
from fpconform.render.lit.cases import by_family, lit_cases
from support import trunk
from support.upstream import upstream_lit

# For each file, the functions that LLVM 24 gets wrong.
WRONG_ON_TRUNK = {
    "scaling-operands": r".*_(broadcast_2_to_.*|broadcast_8x2_.*|shape_cast)",
    "scaled-mfma-scale-byte": r"m16_inserted_(beside|dynamic)_.*",
    "scaled-ext-matrix-scale-sel": (
        r".*8_f4.*_index[13467]|.*16_f6.*_index[13467]|.*8_f8.*_index([1234578]|11)"
    ),
    "cvt-narrow-fp-operands-gfx950": r"scalef32_sr_pk_fp4_.*",
    "cvt-narrow-fp-features": r"scalef32_(?!.*[bf][pf]6).*",
}


@pytest.fixture(scope="module")
def pieces():
    cases = by_family([each.case for each in lit_cases(Selection())])[AMD.lit]
    return list({(each.path, each.name): each for each in AMD.lit.upstream(cases)}.values())


def is_wrong(piece):
    pattern = WRONG_ON_TRUNK.get(PurePosixPath(piece.path).name)
    return bool(pattern and re.fullmatch(pattern, piece.name))


def alone(piece):
    return piece._replace(path=f"{piece.path}-{piece.name}")


def write(folder, pieces):
    for path, content in render_pieces(pieces, "fpconform generate", upstream=True).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def run_on_trunk(folder):
    verdicts, _ = upstream_lit(folder, tools=trunk()["FPCONFORM_LLVM_BIN"])
    return {PurePosixPath(name).stem: verdict for name, verdict in verdicts.items()}


def test_they_use_only_trunks_spelling_of_a_chip(pieces):
    files = render_pieces(pieces, "fpconform generate", upstream=True)
    assert {str(PurePosixPath(path).parent) for path in files} == {
        "llvm/test/CodeGen/AMDGPU",
        "llvm/test/MC/AMDGPU",
        "mlir/test/Conversion/AMDGPUToROCDL",
        "mlir/test/Conversion/ArithToAMDGPU",
        "mlir/test/Dialect/AMDGPU",
    }
    unwanted = re.compile(rb"chipset=|amdgcn-amd|REQUIRES|XFAIL|Diagnose")
    assert [path for path, content in files.items() if unwanted.search(content)] == []


@pytest.mark.toolchains
def test_each_function_fails_alone_or_passes_with_the_others(tmp_path, pieces):
    right = [piece for piece in pieces if not is_wrong(piece)]
    lasts = [alone(piece) for piece in {piece.path: piece for piece in right}.values()]
    wrong = [alone(piece) for piece in pieces if is_wrong(piece)]
    write(tmp_path, right + lasts + wrong)
    assert run_on_trunk(tmp_path) == {
        PurePosixPath(piece.path).name: "FAIL" if piece in wrong else "PASS"
        for piece in right + lasts + wrong
    }


@pytest.mark.toolchains
def test_a_changed_test_fails(tmp_path, pieces):
    changes = {
        "packed-conversion-ops": ("%x[1]", "%x[0]"),
        "packed-conversion-unsupported": ("amdgpu11.00", "amdgpu9.50"),
        "8-bit-float-operands": ("amdgpu11.00", "amdgpu12.00"),
        "scaling-operands": ("vector<2x2x1xf8E8M0FNU>", "vector<2x1x1xf8E8M0FNU>"),
        "cvt-narrow-fp-operands-gfx1200": ("i1 true", "i1 false"),
        "cvt-narrow-fp-asm-features": ("-d --mcpu=gfx950", "-d --mcpu=gfx942"),
    }
    chosen = [piece for piece in pieces if PurePosixPath(piece.path).name in changes]
    write(tmp_path, [piece for piece in chosen if not is_wrong(piece)])
    for path in tmp_path.rglob("*.*"):
        old, new = changes[path.stem]
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
    assert run_on_trunk(tmp_path) == dict.fromkeys(changes, "FAIL")
