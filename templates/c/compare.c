/* Structs are filled field by field, because initializers can turn into calls of memset. */
#include "compare.h"

#define WORD_BITS 32
#define SEEDS 64 /* Even a unit with one random bit rounds a tie both ways under some of them. */
#define MOST_RESULTS_RESEEDED 128 /* Roughly. */
#define LANES 32
#define MOST_ROWS_RETRIED 1024

/* A longer replay is cut into calls of this many rows, or of SEEDS waves. Rows keep their lanes. */
#ifdef FPCONFORM_FIRMWARE
#define MOST_REPLAY_ROWS 1024
#else
#define MOST_REPLAY_ROWS SIZE_MAX
#endif

enum { RIGHT, WRONG_AT_FIRST, WRONG_LATER };
enum { ONLY_ZEROS, ALL_CALLS };

#define JUNK_BYTE 0xa5
#define JUNK_CODES 4
/* In any format the first three are different numbers, and the last is NaN or an end of the range.
 * So at least one is a wrong answer. */
static const uint64_t junk_codes[JUNK_CODES] = {
    UINT64_C(0x5a5a5a5a5a5a5a5a), UINT64_C(0x3c3c3c3c3c3c3c3c), UINT64_C(0x1313131313131313),
    UINT64_C(0xffffffffffffffff)};

const char *const fpconform_operand_names[FPCONFORM_OPERANDS] = {FPCONFORM_OPERAND_NAMES};

typedef struct {
  const fpconform_table *table;
  fpconform_backend_function *backend;
  fpconform_report_function *report;
  void *context;
  fpconform_outcome *outcome;

  fpconform_call call;
  size_t elements;         /* In a row of the table's answers. */
  unsigned char *declined; /* For each call. */
  unsigned char *zeros;    /* Every operand of a call of zeros. */
  size_t zero_bytes;
  unsigned char *out; /* A call's results, with their guards. */

  /* The rest is for the replays and trials of a table of rows. */
  int replaying;
  size_t call_waves;    /* The most that a replay's call has. */
  size_t first_place;   /* In the digest: 0, except in the trials. */
  unsigned char *wrong; /* For each place. NULL for matrices, whose results are judged only once. */
  uint16_t *away; /* For each element of a trial, the seeds that have rounded away from zero. */
  uint32_t *rows; /* The table's row for each row of a replay. */
  void *operands[FPCONFORM_OPERANDS];
  unsigned char *for_zeros; /* The first row of the answer to the call of zeros. */
} state;

/* Reading and writing bits. */

static size_t size_of(unsigned bits) { return bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8; }

size_t fpconform_value_size(const fpconform_column *column) { return size_of(column->bits); }

uint64_t fpconform_read(const void *values, size_t size, size_t index) {
  switch (size) {
  case 1: return ((const uint8_t *)values)[index];
  case 2: return ((const uint16_t *)values)[index];
  case 4: return ((const uint32_t *)values)[index];
  default: return ((const uint64_t *)values)[index];
  }
}

static void store(void *values, size_t size, size_t index, uint64_t value) {
  switch (size) {
  case 1: ((uint8_t *)values)[index] = (uint8_t)value; break;
  case 2: ((uint16_t *)values)[index] = (uint16_t)value; break;
  case 4: ((uint32_t *)values)[index] = (uint32_t)value; break;
  default: ((uint64_t *)values)[index] = value;
  }
}

/* A plain loop could turn into a call of memset. */
void fpconform_clear(void *memory, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) ((volatile unsigned char *)memory)[i] = 0;
}

uint64_t fpconform_value(const fpconform_column *column, size_t row, size_t position) {
  return fpconform_read(column->values, size_of(column->bits), row * column->per_row + position);
}

static uint64_t low_bits(unsigned count) { return ~UINT64_C(0) >> (64 - count); }

const fpconform_encoding *fpconform_encoding_at(const fpconform_part *part, size_t element) {
  return part->table->element_bits && !element ? &part->scale : &part->encoding;
}

static uint64_t result_mask(const fpconform_part *part, size_t element) {
  return low_bits(fpconform_encoding_at(part, element)->bits);
}

/* Here and in the next two, a row is one of the part. */
static uint64_t result(const fpconform_part *part, size_t row, size_t element) {
  const unsigned width = part->table->packed_bits, offset = element * width % WORD_BITS;
  const size_t start = row * part->table->out_per_row, word = start + element * width / WORD_BITS;
  if (!width) return fpconform_read(part->out, part->value_size, start + element);
  uint64_t bits = fpconform_read(part->out, 4, word);
  if (offset + width > WORD_BITS) bits |= fpconform_read(part->out, 4, word + 1) << WORD_BITS;
  return bits >> offset & low_bits(width);
}

static void flip_result(const fpconform_part *part, size_t row, size_t element, uint64_t bits) {
  const unsigned width = part->table->packed_bits;
  size_t index = row * part->table->out_per_row + (width ? element * width / WORD_BITS : element);
  const size_t size = part->value_size;
  bits <<= element * width % WORD_BITS;
  store(part->out, size, index, fpconform_read(part->out, size, index) ^ bits);
  if (width && bits >> WORD_BITS)
    store(part->out, 4, index + 1, fpconform_read(part->out, 4, index + 1) ^ bits >> WORD_BITS);
}

static int has_spare_bits(const state *s, const fpconform_part *part, size_t row) {
  const unsigned used = s->elements * s->table->packed_bits % WORD_BITS;
  for (size_t element = 0; element < s->elements; element++)
    if (result(part, row, element) > result_mask(part, element)) return 1;
  return used && fpconform_read(part->out, 4, (row + 1) * s->table->out_per_row - 1) >> used;
}

/* Going through a table's calls. */

static size_t extent(const fpconform_call *call, const fpconform_axis *axis) {
  const fpconform_column *shapes = &call->table->columns[FPCONFORM_SHAPES];
  const size_t length = (size_t)fpconform_value(shapes, call->number, axis->along);
  return axis->block ? (length + axis->block - 1) / axis->block : 1;
}

/* In a call on matrices, or in one wave of rows. 0 for an absent operand. */
static size_t operand_bytes(const fpconform_call *call, int operand) {
  const fpconform_column *column = &call->table->columns[operand];
  const size_t row_bytes = column->per_row * size_of(column->bits);
  if (!call->table->matrices) return call->table->wave * row_bytes;
  const fpconform_axis *axes = call->table->matrices[operand];
  return extent(call, &axes[0]) * extent(call, &axes[1]) * row_bytes;
}

size_t fpconform_part_bytes(const fpconform_part *part) {
  return part->rows * part->table->out_per_row * part->value_size;
}

void fpconform_set_rows(fpconform_call *call, size_t rows) {
  call->in.count = call->parts[0].rows = rows;
}

/* Member by member, since a copy of a whole struct may call memcpy. */
static void set_encoding(fpconform_encoding *encoding, unsigned bits, const fpconform_nans *nans,
                         uint64_t sign_mask) {
  encoding->bits = bits;
  encoding->nans = nans;
  encoding->sign_mask = sign_mask;
}

/* `first` is the row of the call's first answer. */
static void describe(fpconform_call *call, size_t first) {
  const fpconform_table *table = call->table;
  const fpconform_column *x = &table->columns[FPCONFORM_X];
  const fpconform_axis (*matrices)[2] = table->matrices;
  const unsigned widest = table->columns[FPCONFORM_EXPECTED].bits;
  const unsigned row_bits = table->element_bits ? table->element_bits : widest;
  call->in.count = matrices ? extent(call, &matrices[FPCONFORM_X][0]) : x->rows;
  call->in.x_per_row = matrices ? extent(call, &matrices[FPCONFORM_X][1]) : x->per_row;
  call->in.result_count = matrices ? table->result_count : 1;
  for (size_t i = 0; i < call->in.result_count; i++) {
    const fpconform_matrix *matrix = matrices ? &table->results[i] : NULL;
    fpconform_part *part = &call->parts[i];
    call->result_names[i] = matrix ? matrix->name : "result";
    part->table = table;
    part->first = first;
    part->columns = matrix ? extent(call, &matrix->axes[1]) : table->out_per_row;
    part->rows = matrix ? extent(call, &matrix->axes[0]) * part->columns : x->rows;
    if (matrix)
      set_encoding(&part->encoding, matrix->bits, &matrix->nans, matrix->sign_mask);
    else
      set_encoding(&part->encoding, row_bits, &table->nans, table->sign_mask);
    set_encoding(&part->scale, widest, &table->scale_nans, table->scale_sign_mask);
    part->scale_axes = matrix && matrix->has_scales ? matrix[1].axes : NULL;
    part->value_size = size_of(table->packed_bits ? WORD_BITS : part->encoding.bits);
    first += part->rows;
  }
}

void fpconform_first_call(const fpconform_table *table, fpconform_call *call) {
  call->table = table;
  call->number = 0;
  for (int i = 0; i < FPCONFORM_OPERANDS; i++)
    call->operands[i] = table->columns[i].rows ? table->columns[i].values : NULL;
  describe(call, 0);
}

int fpconform_next_call(fpconform_call *call) {
  const fpconform_part *last = &call->parts[call->in.result_count - 1];
  if (call->number + 1 >= call->table->columns[FPCONFORM_SHAPES].rows) return 0;
  for (int i = 0; i < FPCONFORM_OPERANDS; i++)
    if (call->operands[i]) call->operands[i] = (const char *)call->operands[i] + operand_bytes(call, i);
  call->number++;
  describe(call, last->first + last->rows);
  return 1;
}

size_t fpconform_first_edition(const fpconform_table *table) {
  return table->first_edition ? table->first_edition : table->columns[FPCONFORM_EXPECTED].rows;
}

/* Judging one result. */

static uint64_t cell(const state *s, int column, size_t row, size_t position) {
  return fpconform_value(&s->table->columns[column], row, position);
}

static int is_nan(const fpconform_encoding *encoding, uint64_t bits) {
  bits &= encoding->nans->mask;
  return encoding->nans->low <= bits && bits <= encoding->nans->high;
}

/* Integers in the order of the numbers that the codes stand for. Both zeros give 0. */
static int64_t rank(const fpconform_encoding *encoding, uint64_t bits) {
  return bits & encoding->sign_mask ? -(int64_t)(bits ^ encoding->sign_mask) : (int64_t)bits;
}

int fpconform_rejects(const fpconform_part *part, size_t row, size_t element, uint64_t got) {
  const fpconform_column *columns = part->table->columns;
  const fpconform_encoding *encoding = fpconform_encoding_at(part, element);
  const uint64_t expected = fpconform_value(&columns[FPCONFORM_EXPECTED], row, element);
  if (!((got ^ expected) & ~part->table->ignored_bits)) return 0;
  switch (fpconform_value(&columns[FPCONFORM_MATCH], row, element)) {
  case FPCONFORM_UNSPECIFIED: return 0;
  case FPCONFORM_ANY_NAN: return !is_nan(encoding, got);
  case FPCONFORM_EITHER: {
    const uint64_t other = fpconform_value(&columns[FPCONFORM_OTHER], row, element);
    return got != other && !(is_nan(encoding, got) && is_nan(encoding, other));
  }
  case FPCONFORM_WITHIN: {
    const uint64_t greatest = fpconform_value(&columns[FPCONFORM_OTHER], row, element);
    return is_nan(encoding, got) || rank(encoding, got) < rank(encoding, expected) ||
           rank(encoding, got) > rank(encoding, greatest);
  }
  default: return 1;
  }
}

/* The part that has an element's scale; NULL if it has none. */
static const fpconform_part *scale_part(const fpconform_part *part, size_t element) {
  if (part->scale_axes) return part + 1;
  return part->table->element_bits && element ? part : NULL;
}

static size_t block_of(const fpconform_axis *axis, size_t place) {
  return axis->block ? place / axis->block : 0;
}

/* From an element's row in its part to its scale's row in that one's. */
static size_t row_of_scale(const fpconform_part *part, size_t row) {
  if (!part->scale_axes) return row;
  return block_of(&part->scale_axes[0], row / part->columns) * part[1].columns +
         block_of(&part->scale_axes[1], row % part->columns);
}

size_t fpconform_scale_row(const fpconform_part *part, size_t row) {
  return part->scale_axes ? part[1].first + row_of_scale(part, row - part->first) : row;
}

int fpconform_follows_scale(const fpconform_part *part, size_t row, size_t element) {
  const fpconform_column *match = &part->table->columns[FPCONFORM_MATCH];
  return scale_part(part, element) && fpconform_value(match, row, element) == FPCONFORM_EITHER &&
         fpconform_value(match, fpconform_scale_row(part, row), 0) == FPCONFORM_EITHER;
}

static size_t table_row(const state *s, const fpconform_part *part, size_t row) {
  return s->replaying ? s->rows[row] : part->first + row;
}

static int is_wrong(const state *s, const fpconform_part *part, size_t row, size_t element);

/* An element under a wrong scale is neither right nor wrong. */
static int has_wrong_scale(const state *s, const fpconform_part *part, size_t row, size_t element) {
  const fpconform_part *scales = scale_part(part, element);
  return scales && is_wrong(s, scales, row_of_scale(part, row), 0);
}

static int is_wrong(const state *s, const fpconform_part *part, size_t row, size_t element) {
  const size_t source = table_row(s, part, row);
  const uint64_t got = result(part, row, element);
  if (has_wrong_scale(s, part, row, element)) return 0;
  if (!fpconform_follows_scale(part, source, element))
    return fpconform_rejects(part, source, element, got);
  const uint64_t scale = result(scale_part(part, element), row_of_scale(part, row), 0);
  const int is_other = scale == cell(s, FPCONFORM_OTHER, fpconform_scale_row(part, source), 0);
  return got != cell(s, is_other ? FPCONFORM_OTHER : FPCONFORM_EXPECTED, source, element);
}

uint64_t fpconform_junk(const fpconform_part *part, size_t row, size_t element, uint64_t first) {
  uint64_t choice = first;
  for (int i = 0; i < JUNK_CODES && !fpconform_rejects(part, row, element, choice); i++)
    choice = junk_codes[i] & result_mask(part, element);
  return choice;
}

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t value) {
  value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
  value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
  return value ^ value >> 31;
}

/* The terms of neighbouring places telescope, so it does not matter how a run is cut up. */
uint64_t fpconform_digest(const fpconform_part *part, uint64_t first, uint64_t last, uint64_t got) {
  const size_t elements = part->table->columns[FPCONFORM_EXPECTED].per_row;
  const size_t element = elements > 1 ? (size_t)first % elements : 0;
  const fpconform_encoding *encoding = fpconform_encoding_at(part, element);
  if (is_nan(encoding, got)) got = encoding->nans->high;
  return (mix(last + 1) - mix(first)) * (mix(~got) | 1);
}

/* Whether a wrong result of the table's own call belongs to the same failure as the one before. */
static int continues(const state *s, const fpconform_part *part, size_t row, size_t element) {
  if (s->replaying || row == 0 || row == part->rows) return 0;
  if (result(part, row, element) != result(part, row - 1, element)) return 0;
  if (!is_wrong(s, part, row, element) || !is_wrong(s, part, row - 1, element)) return 0;
  const size_t source = part->first + row;
  const int first_column = s->table->matrices ? FPCONFORM_EXPECTED : FPCONFORM_X + 1;
  for (int column = first_column; column <= FPCONFORM_OTHER; column++)
    for (size_t i = 0; i < s->table->columns[column].per_row; i++)
      if ((column < FPCONFORM_OPERANDS || i == element) &&
          cell(s, column, source, i) != cell(s, column, source - 1, i))
        return 0;
  return 1;
}

/* Memory. */

static size_t larger(size_t one, size_t other) { return one > other ? one : other; }

static unsigned char *take(unsigned char *memory, size_t *used, size_t bytes) {
  const size_t start = *used;
  *used += (bytes + 63) / 64 * 64;
  return memory ? memory + start : NULL;
}

/* The most rows in a call, other than the whole table's. */
static size_t longest_replay(const fpconform_table *table) {
  const fpconform_column *calls = &table->columns[FPCONFORM_CALLS];
  size_t longest = SEEDS * table->wave;
  for (size_t call = 0; call < calls->rows; call++) {
    const size_t rows = (size_t)fpconform_value(calls, call, 0) * table->wave;
    longest = larger(longest, rows < MOST_REPLAY_ROWS ? rows : MOST_REPLAY_ROWS);
  }
  return longest;
}

static size_t count_places(const fpconform_table *table) {
  const fpconform_column *expected = &table->columns[FPCONFORM_EXPECTED];
  return expected->rows * expected->per_row + (table->trials ? count_places(table->trials) : 0);
}

/* Puts each result between guards of its own, or with NULL only measures them. */
static size_t place_results(fpconform_call *call, unsigned char *memory) {
  size_t used = 0;
  for (size_t i = 0; i < call->in.result_count; i++) {
    fpconform_part *part = &call->parts[i];
    take(memory, &used, FPCONFORM_GUARD_BYTES);
    part->out = take(memory, &used, fpconform_part_bytes(part) + FPCONFORM_GUARD_BYTES);
  }
  return used;
}

/* Divides the memory up, or with NULL only measures it. The output is last: it may be overrun. */
static size_t arrange(state *s, const fpconform_table *table, int calls, unsigned char *memory) {
  const fpconform_column *columns = table->columns;
  const int replays = calls == ALL_CALLS && !table->matrices;
  const size_t longest = replays ? longest_replay(table) : 0;
  size_t used = 0, out_bytes = 0;
  s->table = table;
  s->elements = columns[FPCONFORM_EXPECTED].per_row;
  s->replaying = s->first_place = s->zero_bytes = 0;
  s->call_waves = longest / table->wave / LANES * LANES;

  fpconform_first_call(table, &s->call);
  if (!table->matrices)
    fpconform_set_rows(&s->call, replays ? larger(longest, s->call.in.count) : table->wave);
  do {
    out_bytes = larger(out_bytes, place_results(&s->call, NULL));
    for (int i = 0; i < FPCONFORM_OPERANDS; i++)
      s->zero_bytes = larger(s->zero_bytes, operand_bytes(&s->call, i));
  } while (fpconform_next_call(&s->call));

  s->declined = take(memory, &used, s->call.number + 1);
  s->zeros = take(memory, &used, s->zero_bytes);
  s->wrong = replays ? take(memory, &used, count_places(table)) : NULL;
  s->away = (void *)take(memory, &used, table->trials ? s->elements * sizeof *s->away : 0);
  s->rows = (void *)take(memory, &used, larger(longest, table->wave) * sizeof *s->rows);
  for (int i = 0; i < FPCONFORM_OPERANDS; i++) {
    const size_t bytes = longest * columns[i].per_row * size_of(columns[i].bits);
    s->operands[i] = bytes ? take(memory, &used, bytes) : NULL;
  }
  s->for_zeros = take(memory, &used, table->out_per_row * s->call.parts[0].value_size);
  s->out = take(memory, &used, out_bytes);
  return used;
}

size_t fpconform_memory_needed(const fpconform_table *table) {
  state s;
  return arrange(&s, table, ALL_CALLS, NULL);
}

size_t fpconform_memory_to_ask(const fpconform_table *table) {
  state s;
  return arrange(&s, table, ONLY_ZEROS, NULL);
}

int fpconform_declined_call(const fpconform_table *table, void *memory, size_t number) {
  state s;
  arrange(&s, table, ALL_CALLS, memory);
  return s.declined[number];
}

/* One call. */

/* Leaves a wrong answer in every result, so that one that the backend skips cannot pass.
 * A matrix gets NaNs, which also spoil a kernel that adds to its output, even times zero. */
static void fill_with_junk(const state *s, const fpconform_part *part) {
  const unsigned char byte = s->table->matrices ? 0xff : JUNK_BYTE;
  for (size_t i = 0, bytes = fpconform_part_bytes(part); i < bytes; i++) part->out[i] = byte;
  for (size_t row = 0; row < part->rows; row++)
    for (size_t element = 0; element < s->elements; element++) {
      const uint64_t junk = result(part, row, element) & result_mask(part, element);
      const uint64_t choice = fpconform_junk(part, table_row(s, part, row), element, junk);
      flip_result(part, row, element, junk ^ choice);
    }
}

static unsigned char guard_byte(size_t salt, unsigned char i) {
  return (unsigned char)(JUNK_BYTE + salt + 29 * i);
}

static void set_guard(unsigned char *guard, size_t salt) {
  for (int i = 0; i < FPCONFORM_GUARD_BYTES; i++) guard[i] = guard_byte(salt, i);
}

/* It has no early exit, so that compilers vectorise it. */
static int is_damaged(const unsigned char *guard, size_t salt) {
  unsigned char damage = 0;
  for (int i = 0; i < FPCONFORM_GUARD_BYTES; i++) damage |= guard[i] ^ guard_byte(salt, i);
  return damage != 0;
}

fpconform_status fpconform_call_backend(fpconform_call *call, const void *const *operands,
                                        fpconform_backend_function *backend, size_t salt,
                                        fpconform_outcome *outcome) {
  fpconform_inputs *in = &call->in;
  in->struct_size = sizeof *in;
  in->out_per_row = call->parts[0].columns;
  in->x = operands[FPCONFORM_X];
  in->scale = operands[FPCONFORM_SCALE];
  in->seed = operands[FPCONFORM_SEED];
  in->old = operands[FPCONFORM_OLD];
  in->tensor_scale = operands[FPCONFORM_TENSOR_SCALE];
  in->operand_count = FPCONFORM_OPERANDS;
  in->operand_names = fpconform_operand_names;
  in->operands = operands;
  in->result_names = call->result_names;
  in->results = call->results;
  for (size_t i = 0; i < in->result_count; i++) {
    const fpconform_part *part = &call->parts[i];
    call->results[i] = part->out;
    set_guard(part->out - FPCONFORM_GUARD_BYTES, salt);
    set_guard(part->out + fpconform_part_bytes(part), salt);
  }

  outcome->call_rows = in->count;
  outcome->returned = backend(&call->table->names, in, call->results[0]);
  for (size_t i = 0; i < in->result_count; i++) {
    const fpconform_part *part = &call->parts[i];
    outcome->wrote_before = is_damaged(part->out - FPCONFORM_GUARD_BYTES, salt);
    if (outcome->wrote_before || is_damaged(part->out + fpconform_part_bytes(part), salt))
      return FPCONFORM_OVERRUN;
  }
  if (outcome->returned == FPCONFORM_UNSUPPORTED) return FPCONFORM_DECLINED;
  return outcome->returned ? FPCONFORM_BAD_RETURN : FPCONFORM_PASSED;
}

static fpconform_status make_call(state *s, const void *const *operands) {
  const fpconform_part *parts = s->call.parts, *end = parts + s->call.in.result_count;
  place_results(&s->call, s->out);
  for (const fpconform_part *part = parts; part < end; part++) fill_with_junk(s, part);
  const fpconform_status status =
      fpconform_call_backend(&s->call, operands, s->backend, parts->rows, s->outcome);
  if (status != FPCONFORM_PASSED) return status;
  for (const fpconform_part *part = parts; part < end; part++)
    for (size_t row = 0; row < part->rows; row++)
      if (has_spare_bits(s, part, row)) {
        s->outcome->row = table_row(s, part, row);
        return FPCONFORM_SPARE_BITS;
      }
  return FPCONFORM_PASSED;
}

void fpconform_count(fpconform_outcome *outcome, uint64_t match, uint64_t results) {
  *(match == FPCONFORM_UNSPECIFIED ? &outcome->unspecified : &outcome->checked) += results;
  if (match == FPCONFORM_EITHER) outcome->either += results;
  if (match == FPCONFORM_WITHIN) outcome->within += results;
}

/* Only for the table's own calls. */
static void count_results(const state *s, const fpconform_part *part) {
  for (size_t row = 0; row < part->rows; row++)
    for (size_t element = 0; element < s->elements; element++) {
      const uint64_t match = cell(s, FPCONFORM_MATCH, part->first + row, element);
      const size_t place = (part->first + row) * s->elements + element;
      if (match != FPCONFORM_UNSPECIFIED && has_wrong_scale(s, part, row, element)) {
        s->outcome->unjudged++;
        s->outcome->unjudged_digest += fpconform_digest(part, place, place, result(part, row, element));
      } else {
        fpconform_count(s->outcome, match, 1);
      }
    }
}

static void count_wrong(const state *s, const fpconform_part *part, size_t place, uint64_t got) {
  fpconform_outcome *outcome = s->outcome;
  const size_t row = place / s->elements;
  outcome->wrong++;
  outcome->digest += fpconform_digest(part, s->first_place + place, s->first_place + place, got);
  if (s->first_place) return; /* The trials have rows of their own. */
  if (!outcome->wrong_end || row < outcome->wrong_start) outcome->wrong_start = row;
  outcome->wrong_end = larger(outcome->wrong_end, row + 1);
}

static void judge(const state *s, const fpconform_part *part) {
  fpconform_failure failure;
  fpconform_clear(&failure, sizeof failure);
  failure.is_trial = s->first_place != 0;
  failure.replay_rows = s->replaying && !failure.is_trial ? part->rows : 0;
  for (size_t row = 0; row < part->rows; row++)
    for (size_t element = 0; element < s->elements; element++) {
      const size_t source = table_row(s, part, row), place = source * s->elements + element;
      /* A result counts once, with its first wrong answer. */
      if (!is_wrong(s, part, row, element) || (s->wrong && s->wrong[place])) continue;
      if (s->wrong) s->wrong[place] = s->replaying ? WRONG_LATER : WRONG_AT_FIRST;
      failure.got = result(part, row, element);
      count_wrong(s, part, place, failure.got);
      if (continues(s, part, row, element)) continue;
      failure.first_row = failure.last_row = source;
      for (size_t next = row + 1; continues(s, part, next, element); next++) failure.last_row++;
      failure.element = element;
      failure.replay_position = s->replaying ? row : 0;
      s->report(s->context, &failure);
    }
}

/* The calls of zeros. */

/* The first row whose operands are all zero; or the number of rows, if no row can be judged alone. */
static size_t zero_row(const state *s) {
  const fpconform_column *columns = s->table->columns;
  const size_t rows = columns[FPCONFORM_EXPECTED].rows;
  if (s->table->matrices || s->table->wave > 1) return rows;
  for (size_t row = 0; row < rows; row++) {
    uint64_t bits = 0;
    for (int column = 0; column < FPCONFORM_OPERANDS; column++)
      for (size_t i = 0; i < columns[column].per_row; i++) bits |= cell(s, column, row, i);
    if (!bits) return row;
  }
  return rows;
}

/* In a table of rows, it has one wave, whose junk is wrong for the row `like`. */
static fpconform_status call_with_zeros(state *s, size_t like) {
  const fpconform_part *part = s->call.parts;
  const void *operands[FPCONFORM_OPERANDS];
  for (int i = 0; i < FPCONFORM_OPERANDS; i++)
    operands[i] = s->table->columns[i].rows ? s->zeros : NULL;
  fpconform_clear(s->zeros, s->zero_bytes);
  if (s->table->matrices) return make_call(s, operands);

  s->replaying = 1;
  fpconform_set_rows(&s->call, s->table->wave);
  for (size_t row = 0; row < part->rows; row++) s->rows[row] = (uint32_t)like;
  const fpconform_status status = make_call(s, operands);
  for (size_t i = 0; i < part->columns; i++)
    store(s->for_zeros, part->value_size, i, fpconform_read(part->out, part->value_size, i));
  return status;
}

/* The number of the first call that has the shape of the call `number`. */
static size_t first_of_shape(const state *s, size_t number) {
  for (size_t other = 0; other < number; other++) {
    int same = 1;
    for (size_t i = 0; i < s->table->columns[FPCONFORM_SHAPES].per_row; i++)
      same &= cell(s, FPCONFORM_SHAPES, other, i) == cell(s, FPCONFORM_SHAPES, number, i);
    if (same) return other;
  }
  return number;
}

static fpconform_status ask_support(state *s, size_t like) {
  size_t shapes = 0, declined = 0;
  fpconform_clear(s->outcome, sizeof *s->outcome);
  fpconform_first_call(s->table, &s->call);
  do {
    const size_t number = s->call.number, first = first_of_shape(s, number);
    if (first == number) {
      const fpconform_status status = call_with_zeros(s, like);
      if (status != FPCONFORM_PASSED && status != FPCONFORM_DECLINED) return status;
      s->declined[first] = status == FPCONFORM_DECLINED;
      declined += s->declined[first];
      shapes++;
    }
    s->declined[number] = s->declined[first];
  } while (fpconform_next_call(&s->call));
  if (declined == shapes) return FPCONFORM_DECLINED;
  s->outcome->declined_shapes = declined;
  return FPCONFORM_PASSED;
}

static void judge_zeros(state *s, size_t row) {
  s->replaying = 1;
  s->rows[0] = (uint32_t)row;
  fpconform_set_rows(&s->call, 1);
  s->call.parts[0].out = s->for_zeros;
  judge(s, s->call.parts);
  if (s->outcome->checked < s->outcome->wrong) s->outcome->checked = s->outcome->wrong;
}

/* Replays and trials, which call again with some rows of a table of rows. */

static void add_wave(const state *s, size_t wave, size_t *rows) {
  for (size_t lane = 0; lane < s->table->wave; lane++)
    s->rows[(*rows)++] = (uint32_t)(wave * s->table->wave + lane);
}

static void gather(state *s, size_t rows) {
  const fpconform_column *columns = s->table->columns;
  s->replaying = 1;
  fpconform_set_rows(&s->call, rows);
  for (int column = 0; column < FPCONFORM_OPERANDS; column++) {
    const size_t size = size_of(columns[column].bits), per_row = columns[column].per_row;
    for (size_t i = 0; i < per_row; i++)
      for (size_t row = 0; row < rows; row++)
        store(s->operands[column], size, row * per_row + i, cell(s, column, s->rows[row], i));
  }
}

/* Calls with the gathered rows, and judges the answers unless nobody takes a report. */
static fpconform_status call_again(state *s) {
  const fpconform_status status = make_call(s, (const void *const *)s->operands);
  if (status == FPCONFORM_PASSED && s->report) judge(s, s->call.parts);
  return status;
}

static fpconform_status replay(state *s) {
  const fpconform_column *columns = s->table->columns;
  for (size_t call = 0, next = 0; call < columns[FPCONFORM_CALLS].rows; call++)
    for (size_t waves = (size_t)cell(s, FPCONFORM_CALLS, call, 0); waves;) {
      size_t rows = 0;
      for (size_t room = s->call_waves; room && waves; room--, waves--) {
        add_wave(s, (size_t)cell(s, FPCONFORM_SPREAD, next, 0), &rows);
        if (++next == columns[FPCONFORM_SPREAD].rows) next = 0;
      }
      gather(s, rows);
      const fpconform_status status = call_again(s);
      if (status != FPCONFORM_PASSED) return status;
    }
  return FPCONFORM_PASSED;
}

/* Runs one wave under SEEDS fixed pseudo-random seeds, from the one that has the number `first`. */
static fpconform_status call_with_seeds(state *s, size_t wave, size_t first) {
  const size_t per_row = s->table->columns[FPCONFORM_SEED].per_row;
  size_t rows = 0;
  for (int i = 0; i < SEEDS; i++) add_wave(s, wave, &rows);
  gather(s, rows);
  for (size_t i = 0; i < rows * per_row; i++) {
    const size_t number = (first + i / per_row / s->table->wave) * per_row + i % per_row;
    store(s->operands[FPCONFORM_SEED], 4, i, mix(number + 1) >> 32);
  }
  return call_again(s);
}

/* Runs the wave of one result with new seeds. Sets `settled` if it differs, or is wrong anyway. */
static fpconform_status try_result(state *s, size_t place, int *settled) {
  const fpconform_part *part = s->call.parts;
  const size_t wave = s->table->wave, row = place / s->elements, element = place % s->elements;
  const fpconform_status status = call_with_seeds(s, row / wave, 0);
  *settled = status != FPCONFORM_PASSED || s->wrong[place];
  for (size_t i = row % wave; i < part->rows; i += wave)
    *settled |= result(part, i, element) != result(part, row % wave, element);
  return status;
}

/* Counts a result as wrong for what it does under many seeds, although each answer is allowed. */
static void blame_seeds(const state *s, size_t place, fpconform_failure *failure) {
  failure->first_row = failure->last_row = place / s->elements;
  failure->element = place % s->elements;
  count_wrong(s, s->call.parts, place, failure->got);
  s->report(s->context, failure);
}

/* Sets `ignored` if no result differs between seeds. It follows the whole table's call, in which
 * the seeded result had the answer `first`. */
static fpconform_status try_seeds(state *s, uint64_t first, int *ignored) {
  const uint8_t *match = s->table->columns[FPCONFORM_MATCH].values;
  const size_t place = s->table->seeded - 1;
  const size_t places = fpconform_first_edition(s->table) * s->elements;
  size_t either = 0;
  for (size_t other = 0; other < places; other++) either += match[other] == FPCONFORM_EITHER;
  const size_t stride = either / MOST_RESULTS_RESEEDED | 1;

  int settled;
  fpconform_status status = try_result(s, place, &settled);
  /* A unit may round some inputs without its seed, such as those with subnormal results. */
  for (size_t other = 0, met = 0; !settled && other < places; other++)
    if (match[other] == FPCONFORM_EITHER && met++ % stride == 0)
      status = try_result(s, other, &settled);
  if (settled) return status;

  fpconform_failure failure;
  fpconform_clear(&failure, sizeof failure);
  failure.got = first;
  failure.ignores_seeds = *ignored = 1;
  blame_seeds(s, place, &failure);
  return status;
}

static void judge_frequencies(const state *s, size_t trial) {
  const size_t wanted = FPCONFORM_TRIAL_SEEDS / 4 * (size_t)cell(s, FPCONFORM_QUARTERS, trial, 0);
  for (size_t element = 0; element < s->elements; element++) {
    const size_t away = s->away[element], place = trial * s->elements + element;
    const size_t distance = away > wanted ? away - wanted : wanted - away;
    if (cell(s, FPCONFORM_MATCH, trial, element) != FPCONFORM_EITHER) continue;
    if (s->wrong[place] || distance <= FPCONFORM_TRIAL_TOLERANCE) continue;
    fpconform_failure failure;
    fpconform_clear(&failure, sizeof failure);
    failure.got = cell(s, away > wanted ? FPCONFORM_OTHER : FPCONFORM_EXPECTED, trial, element);
    failure.is_trial = 1;
    failure.away = 1 + away;
    blame_seeds(s, place, &failure);
  }
}

static fpconform_status run_trial(state *s, size_t trial) {
  fpconform_clear(s->away, s->elements * sizeof *s->away);
  for (size_t done = 0; done < FPCONFORM_TRIAL_SEEDS; done += SEEDS) {
    const fpconform_status status = call_with_seeds(s, trial, done);
    if (status != FPCONFORM_PASSED) return status;
    for (size_t row = 0; row < SEEDS; row++)
      for (size_t element = 0; element < s->elements; element++)
        s->away[element] +=
            result(s->call.parts, row, element) == cell(s, FPCONFORM_OTHER, trial, element);
  }
  judge_frequencies(s, trial);
  return FPCONFORM_PASSED;
}

/* In the digest, their places follow the table's first edition, so that growth does not move them. */
static fpconform_status run_trials(state *s) {
  const fpconform_table *table = s->table;
  const size_t places = table->columns[FPCONFORM_X].rows * s->elements;
  fpconform_status status = FPCONFORM_PASSED;
  s->first_place = fpconform_first_edition(table) * s->elements;
  s->wrong += places;
  s->table = table->trials;
  fpconform_first_call(s->table, &s->call);
  for (size_t i = 0; i < s->table->columns[FPCONFORM_X].rows && status == FPCONFORM_PASSED; i++)
    status = run_trial(s, i);
  s->outcome->in_trials = status != FPCONFORM_PASSED;
  s->first_place = 0;
  s->wrong -= places;
  s->table = table;
  fpconform_first_call(s->table, &s->call);
  return status;
}

/* One case. */

static fpconform_status run_calls(state *s) {
  s->replaying = 0;
  fpconform_first_call(s->table, &s->call);
  do {
    if (s->declined[s->call.number]) continue;
    const fpconform_status status = make_call(s, s->call.operands);
    if (status != FPCONFORM_PASSED) return status;
    for (size_t i = 0; i < s->call.in.result_count; i++) {
      count_results(s, &s->call.parts[i]);
      judge(s, &s->call.parts[i]);
    }
  } while (fpconform_next_call(&s->call));
  return FPCONFORM_PASSED;
}

static fpconform_status run_table(state *s) {
  const size_t seeded = s->table->seeded;
  fpconform_status status = run_calls(s);
  if (status != FPCONFORM_PASSED) return status;
  const uint64_t first =
      seeded ? result(s->call.parts, (seeded - 1) / s->elements, (seeded - 1) % s->elements) : 0;

  status = replay(s);
  int ignores_seeds = 0;
  if (status == FPCONFORM_PASSED && seeded) status = try_seeds(s, first, &ignores_seeds);
  if (status != FPCONFORM_PASSED || ignores_seeds || !s->table->trials) return status;
  return run_trials(s);
}

int fpconform_declines(const fpconform_table *table, fpconform_backend_function *backend,
                       void *memory, fpconform_outcome *outcome) {
  state s;
  arrange(&s, table, ONLY_ZEROS, memory);
  s.backend = backend;
  s.outcome = outcome;
  return ask_support(&s, 0) == FPCONFORM_DECLINED;
}

fpconform_status fpconform_compare(const fpconform_table *table,
                                   fpconform_backend_function *backend, void *memory,
                                   fpconform_report_function *report, void *context,
                                   fpconform_outcome *outcome) {
  state s;
  arrange(&s, table, ALL_CALLS, memory);
  s.backend = backend;
  s.report = report;
  s.context = context;
  s.outcome = outcome;
  if (s.wrong) fpconform_clear(s.wrong, count_places(table));

  const size_t zeros = zero_row(&s);
  const int has_zeros = zeros < table->columns[FPCONFORM_EXPECTED].rows;
  fpconform_status status = ask_support(&s, has_zeros ? zeros : 0);
  if (status != FPCONFORM_PASSED) return status;
  status = run_table(&s);
  if (status == FPCONFORM_DECLINED) status = FPCONFORM_BAD_RETURN;

  /* The first call counts only as a last resort, since released baselines have digests without it. */
  if (!outcome->wrong && has_zeros && status != FPCONFORM_OVERRUN) judge_zeros(&s, zeros);
  if (status != FPCONFORM_PASSED) return status;
  if (outcome->wrong) return FPCONFORM_FAILED;
  return outcome->checked ? FPCONFORM_PASSED : FPCONFORM_NOTHING_CHECKED;
}

static int was_wrong_at_first(const state *s, size_t wave) {
  const size_t places = s->table->wave * s->elements;
  for (size_t place = wave * places; place < (wave + 1) * places; place++)
    if (s->wrong[place] == WRONG_AT_FIRST) return 1;
  return 0;
}

fpconform_status fpconform_retry(const fpconform_table *table, fpconform_backend_function *backend,
                                 void *memory, fpconform_outcome *outcome) {
  if (table->matrices) return FPCONFORM_PASSED;
  const size_t waves = table->columns[FPCONFORM_X].rows / table->wave;
  size_t left = MOST_ROWS_RETRIED / table->wave;
  state s;
  arrange(&s, table, ALL_CALLS, memory);
  s.backend = backend;
  s.report = NULL;
  s.outcome = outcome;
  fpconform_status status = replay(&s);
  for (size_t wave = 0; wave < waves && left && status == FPCONFORM_PASSED; wave++) {
    if (!was_wrong_at_first(&s, wave)) continue;
    size_t rows = 0;
    for (int lane = 0; lane < LANES; lane++) add_wave(&s, wave, &rows);
    gather(&s, rows);
    status = call_again(&s);
    left--;
  }
  return status;
}
