// A live backend: `fpconform check exec:SIMULATOR` drives the converter through dpi_bridge.c.
module dpi_bench;
  import narrow_pkg::*;

  import "DPI-C" function string fpconform_next_case();
  import "DPI-C" function void fpconform_accept(input int supported);
  import "DPI-C" function int fpconform_next_row(output int unsigned x);
  import "DPI-C" function void fpconform_answer(input byte unsigned result);

  logic [31:0] x;
  logic [ 2:0] rounding;
  wire  [ 7:0] result;
  wire  [ 4:0] flags;
  narrow dut (.*);

  string id;
  bit wants_flags;
  int unsigned value;

  initial begin
    for (id = fpconform_next_case(); id != ""; id = fpconform_next_case()) begin
      $display("# %0t: %s", $time, id);  // fpconform skips lines that start with # or //.
      wants_flags = rounding_of("truncf.flags", id) != UNSUPPORTED;
      rounding = wants_flags ? rounding_of("truncf.flags", id) : rounding_of("truncf", id);
      fpconform_accept(int'(rounding != UNSUPPORTED));
      if (rounding != UNSUPPORTED) begin
        while (fpconform_next_row(value) != 0) begin
          x = value;
          #1 fpconform_answer(wants_flags ? 8'(flags) : result);
        end
      end
    end
    $finish;
  end
endmodule
