// Runs one hex vector file of dot.accumulate, and writes a file for `fpconform verify`.
//   +vectors=FILE +results=FILE
module dot_bench;
  logic [7:0] x0, x1, x2, x3, y0, y1, y2, y3;
  logic [31:0] addend;
  wire  [31:0] result;
  dot_unit dut (.x({x3, x2, x1, x0}), .y({y3, y2, y1, y0}), .addend, .result);

  string path, id;
  int vectors, results;
  logic [8*120-1:0] rest_of_line;

  initial begin
    if ($value$plusargs("vectors=%s", path)) vectors = $fopen(path, "r");
    if ($value$plusargs("results=%s", path)) results = $fopen(path, "w");
    if (vectors == 0 || results == 0) $fatal(1, "cannot open +vectors=FILE and +results=FILE");

    // The header has three lines, and the first names the case.
    if ($fscanf(vectors, "// %s", id) != 1) $fatal(1, "not a hex vector file");
    repeat (3) if ($fgets(rest_of_line, vectors) == 0) $fatal(1, "the header is cut short");
    $fdisplay(results, "// %s\n// x0 x1 x2 x3 y0 y1 y2 y3 addend result", id);

    while ($fscanf(vectors, "%h %h %h %h %h %h %h %h %h",
                   x0, x1, x2, x3, y0, y1, y2, y3, addend) == 9) begin
      #1 $fdisplay(results, "%h %h %h %h %h %h %h %h %h %h",
                   x0, x1, x2, x3, y0, y1, y2, y3, addend, result);
      if ($fgets(rest_of_line, vectors) == 0) $fatal(1, "a row is cut short");
    end
    $fclose(results);
    $finish;
  end
endmodule
