"""Results as a real simulator, or a data frame, writes them."""

import pytest

from support import fpconform, refusal, run, tool

CASE = ("--case", "extf-f8E5M2-f16-ocp-nearest_even")
BENCH = """
module bench;
  reg [7:0] x;
  wire [15:0] result = {x, 8'h00};
  reg [15:0] memory[0:511];
  integer i;
  initial begin
    $dumpfile("waves.vcd");
    $display("x result");
    for (i = 0; i < 256; i = i + 1) begin
      x = i;
      #1 $display("FORMAT", x, RESULT);
      memory[2 * i] = x;
      memory[2 * i + 1] = result;
    end
    $writememh("memory.hex", memory);
    $finish(1);
  end
endmodule
"""


def simulate(folder, form, result="result"):
    (folder / "bench.v").write_text(BENCH.replace("FORMAT", form).replace("RESULT", result))
    run(tool("iverilog"), "bench.v", cwd=folder)
    (folder / "log.txt").write_text(run(tool("vvp"), "a.out", cwd=folder).stdout)
    return folder / "log.txt"


@pytest.mark.parametrize(("form", "radix"), [("%h %h", None), ("%d %d", 10), ("%b %b", 2)])
def test_a_log_of_icarus_in_each_radix(tmp_path, form, radix):
    log = simulate(tmp_path, form)
    # Icarus 12 prints the last line itself.
    log.write_text(log.read_text() + "bench.v:17: $finish called at 256 (1s)\n")
    assert (
        "256 checked"
        in fpconform("verify", log, *CASE, *([f"--radix={radix}"] if radix else [])).stdout
    )
    if radix:
        assert "could be decimal or hex" in refusal("verify", log, *CASE)


def test_a_memory_that_icarus_wrote(tmp_path):
    simulate(tmp_path, "%h %h")
    assert "256 checked" in fpconform("verify", tmp_path / "memory.hex", *CASE).stdout


@pytest.mark.parametrize(
    "nibbles", ["8'h0x, 8'h00", "8'h00, 8'hx0", "8'h00, 8'b0000z000", "7'h0, 1'bx, 8'h00"]
)
def test_undefined_bits_are_named(tmp_path, nibbles):
    log = simulate(tmp_path, "%h %h", f"i ? result : {{{nibbles}}}")
    assert "undefined bits" in refusal("verify", log, *CASE)


@pytest.mark.parametrize(
    ("name", "start", "row", "options"),
    [
        ("r.hex", "@00000000\n", "{0:02x} {0:02x}_00\n", []),
        ("r.csv", ",x,result\n", "{0},{0},{1}\n", ["--radix=10"]),
        ("r.csv", "x,result\n", "{0:#x},{1}\n", ["--radix=10"]),
    ],
)
def test_addresses_separators_and_an_index_column(tmp_path, name, start, row, options):
    (tmp_path / name).write_text(start + "".join(row.format(x, x << 8) for x in range(256)))
    assert "256 checked" in fpconform("verify", tmp_path / name, *CASE, *options).stdout


@pytest.mark.parametrize(
    ("cell", "cause"), [("3c", "is not a decimal"), ("9" * 20, "does not fit")]
)
def test_a_number_outside_the_radix_or_the_column_is_refused(tmp_path, cell, cause):
    (tmp_path / "r.csv").write_text(f"x,result\n0,{cell}\n")
    assert f"line 2: result '{cell}' {cause}" in refusal(
        "verify", tmp_path / "r.csv", *CASE, "--radix=10"
    )
