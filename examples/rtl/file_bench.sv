// Runs one hex vector file, and writes a file for `fpconform verify`.
//   +vectors=FILE +results=FILE [+random=ROWS, in place of the file's own rows]
module file_bench;
  import narrow_pkg::*;

  logic [31:0] x;
  logic [ 2:0] rounding;
  wire  [ 7:0] result;
  wire  [ 4:0] flags;
  narrow dut (.*);

  string path, id;
  int vectors, results, rows;
  logic [8*120-1:0] rest_of_line;

  task automatic apply(input logic [31:0] value);
    x = value;
    #1 $fdisplay(results, "%h %h %h", x, result, flags);
  endtask

  initial begin
    logic [31:0] value;
    if ($value$plusargs("vectors=%s", path)) vectors = $fopen(path, "r");
    if ($value$plusargs("results=%s", path)) results = $fopen(path, "w");
    if (vectors == 0 || results == 0) $fatal(1, "cannot open +vectors=FILE and +results=FILE");

    // The header has three lines, and the first names the case.
    if ($fscanf(vectors, "// %s", id) != 1) $fatal(1, "not a hex vector file");
    repeat (3) if ($fgets(rest_of_line, vectors) == 0) $fatal(1, "the header is cut short");
    rounding = rounding_of("truncf", id);
    if (rounding == UNSUPPORTED) $fatal(1, "unsupported: %s", id);
    $fdisplay(results, "// %s\n// x result flags", id);

    if ($value$plusargs("random=%d", rows)) begin
      repeat (rows) begin
        // Exponents around those of f8E5M2, and fractions that are often exact or ties.
        value = $urandom;
        value[30:23] = 8'($urandom_range(145, 107));
        apply(value & (32'hffffffff << $urandom_range(23)));
      end
    end else begin
      while ($fscanf(vectors, "%h", value) == 1 && $fgets(rest_of_line, vectors) != 0) apply(value);
    end
    $fclose(results);
    $finish;
  end
endmodule
