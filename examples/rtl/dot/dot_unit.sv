// result = addend + x[0] * y[0] + ... + x[3] * y[3], for f8E4M3FN factors and an f32 addend.
// Each term is aligned to the largest exponent and truncated. Their sum is rounded to nearest even.
module dot_unit #(
    parameter int FRACTION_BITS = 24  // Those that a term keeps under the largest exponent.
) (
    input  logic [31:0] x,  // Factor 0 is the low byte.
    input  logic [31:0] y,
    input  logic [31:0] addend,
    output logic [31:0] result
);
  localparam int GROUP = 4, TERMS = GROUP + 1;
  localparam int CARRY_BITS = 1 + $clog2(TERMS);  // Over the units' place. A product is under 4.
  localparam int WIDTH = CARRY_BITS + 1 + FRACTION_BITS;
  localparam logic [7:0] REBIAS = 127 - 2 * 7;
  localparam logic [31:0] NAN = 32'h7fc00000;

  // Multiply. Exponents have f32's bias, and a subnormal has the least normal value's.
  wire [TERMS-1:0] negative, is_nan;
  wire [ 7:0] exponent[TERMS];
  wire [24:0] significand[TERMS];  // 23 bits are fraction. Products are not normalised.

  for (genvar i = 0; i < GROUP; i++) begin : multiply
    wire [7:0] a = x[8*i+:8], b = y[8*i+:8];
    wire a_normal = a[6:3] != 0, b_normal = b[6:3] != 0;
    wire [3:0] a_exponent = a_normal ? a[6:3] : 1, b_exponent = b_normal ? b[6:3] : 1;
    wire [7:0] product = {a_normal, a[2:0]} * {b_normal, b[2:0]};
    assign negative[i] = a[7] ^ b[7];
    assign is_nan[i] = &a[6:0] || &b[6:0];
    // A zero must not push the other terms down.
    assign exponent[i] = product == 0 ? 0 : 8'(a_exponent) + 8'(b_exponent) + REBIAS;
    assign significand[i] = {product, 17'b0};
  end

  wire addend_normal = addend[30:23] != 0, addend_special = &addend[30:23];
  assign negative[GROUP] = addend[31];
  assign is_nan[GROUP] = addend_special && addend[22:0] != 0;
  assign exponent[GROUP] = addend_normal ? addend[30:23] : 1;
  assign significand[GROUP] = {1'b0, addend_normal, addend[22:0]};

  // Align and add. Magnitudes are shifted before they get their signs, which truncates toward zero.
  logic [7:0] largest;
  logic [WIDTH:0] term, sum;
  always_comb begin
    largest = 0;
    for (int i = 0; i < TERMS; i++) if (exponent[i] > largest) largest = exponent[i];
    sum = 0;
    for (int i = 0; i < TERMS; i++) begin
      term = (WIDTH + 1)'({significand[i], FRACTION_BITS'(0)} >> 23) >> (largest - exponent[i]);
      sum  = negative[i] ? sum - term : sum + term;
    end
  end

  // Normalise, but not under the least exponent: a subnormal addend may be the only term.
  function automatic logic [8:0] leading_zeros(input logic [WIDTH-1:0] bits);
    leading_zeros = 0;
    for (int i = 0; i < WIDTH; i++) if (bits[i]) leading_zeros = 9'(WIDTH - 1 - i);
  endfunction

  wire sign = sum[WIDTH];
  wire [WIDTH-1:0] magnitude = WIDTH'(sign ? -sum : sum);
  wire [8:0] top_exponent = 9'(largest) + 9'(CARRY_BITS);
  wire [8:0] zeros = leading_zeros(magnitude);
  wire [8:0] shift = zeros < top_exponent ? zeros : top_exponent - 1;
  wire [WIDTH+25:0] normalised = {magnitude << shift, 26'b0};
  wire [7:0] field = normalised[WIDTH+25] ? 8'(top_exponent - shift) : 0;

  // Round. Nothing overflows, since beside an addend that large every product is truncated to 0.
  wire [22:0] fraction = normalised[WIDTH+24-:23];
  wire up = normalised[WIDTH+1] && (fraction[0] || normalised[WIDTH:0] != 0);
  wire [30:0] rounded = {field, fraction} + 31'(up);

  assign result = |is_nan ? NAN : addend_special ? addend : sum == 0 ? 0 : {sign, rounded};
endmodule
