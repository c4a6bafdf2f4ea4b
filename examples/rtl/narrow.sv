package narrow_pkg;
  localparam logic [2:0] NEAREST_EVEN = 0, TOWARD_ZERO = 1, DOWNWARD = 2, UPWARD = 3;
  localparam logic [2:0] NEAREST_AWAY = 4, UNSUPPORTED = 7;

  // For the benches: the mode that a case id asks for, if it is a case of this operation.
  function automatic logic [2:0] rounding_of(input string op, input string id);
    if (id == {op, "-f32-f8E5M2-ocp-nearest_even"}) return NEAREST_EVEN;
    if (id == {op, "-f32-f8E5M2-ocp-toward_zero"}) return TOWARD_ZERO;
    if (id == {op, "-f32-f8E5M2-ocp-downward"}) return DOWNWARD;
    if (id == {op, "-f32-f8E5M2-ocp-upward"}) return UPWARD;
    if (id == {op, "-f32-f8E5M2-ocp-nearest_away"}) return NEAREST_AWAY;
    return UNSUPPORTED;
  endfunction
endpackage

// f32 to f8E5M2, with TestFloat's flags.
module narrow (
    input  logic [31:0] x,
    input  logic [ 2:0] rounding,
    output logic [ 7:0] result,
    output logic [ 4:0] flags
);
  import narrow_pkg::*;

  localparam logic [7:0] LEAST_NORMAL = 127 - 14;  // As an exponent field of f32.
  localparam logic [6:0] LARGEST = 7'h7b, INFINITY = 7'h7c, NAN = 7'h7e;

  wire sign = x[31];
  wire [7:0] exponent = x[30:23];
  wire [22:0] fraction = x[22:0];
  wire finite = exponent != 8'hff;
  wire is_nan = !finite && fraction != 0;

  wire nearest = rounding == NEAREST_EVEN || rounding == NEAREST_AWAY;
  wire outward = rounding == (sign ? DOWNWARD : UPWARD);

  // `bits` holds the last kept bit, the first dropped one, and whether any later one is set.
  function automatic logic rounds_up(input logic [2:0] mode, input logic away,
                                     input logic [2:0] bits);
    if (mode == NEAREST_EVEN) return bits[1] && (bits[2] || bits[0]);
    if (mode == NEAREST_AWAY) return bits[1];
    return away && bits[1:0] != 0;
  endfunction

  // After four places, every bit is below the first dropped one.
  wire subnormal = exponent < LEAST_NORMAL;
  wire [7:0] below = subnormal ? LEAST_NORMAL - exponent : 0;
  wire [27:0] aligned = {exponent != 0, fraction, 4'b0} >> (below > 4 ? 4 : below);
  wire [7:0] field = subnormal ? 0 : exponent - LEAST_NORMAL + 1;
  wire up = rounds_up(rounding, outward, {aligned[25:24], aligned[23:0] != 0});
  wire [9:0] rounded = {field, aligned[26:25]} + {9'b0, up};

  wire too_large = rounded > {3'b0, LARGEST};
  wire to_infinity = !finite || nearest || outward;
  wire [6:0] overflowed = to_infinity ? INFINITY : LARGEST;
  assign result = {sign, is_nan ? NAN : too_large ? overflowed : rounded[6:0]};

  // Tininess is detected after rounding, as if the exponent had no lower limit.
  wire unbounded_up = rounds_up(rounding, outward, {fraction[21:20], fraction[19:0] != 0});
  wire carries = &fraction[22:21] && unbounded_up;
  wire tiny = subnormal && !(below == 1 && carries);
  wire invalid = is_nan && !fraction[22];
  wire overflow = finite && too_large;
  wire inexact = overflow || (finite && aligned[24:0] != 0);
  assign flags = {invalid, 1'b0, overflow, tiny && inexact, inexact};
endmodule
