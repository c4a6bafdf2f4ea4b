/* Prints what happened in one case. */
#include "harness.h"

void fpconform_collect(void *context, const fpconform_failure *failure) {
  fpconform_failures *failures = context;
  if (failures->count < FPCONFORM_FAILURES_SHOWN) {
    /* An assignment could turn into a call of memcpy. */
    volatile unsigned char *copy = (unsigned char *)&failures->first[failures->count];
    for (size_t i = 0; i < sizeof *failure; i++) copy[i] = ((const unsigned char *)failure)[i];
  }
  failures->count++;
}

static void print_code(unsigned bits, uint64_t code) {
  fpconform_say("0x%s", fpconform_hex(code, bits));
}

static void print_row(const fpconform_column *column, size_t row) {
  for (size_t i = 0; i < column->per_row; i++) {
    if (column->per_row > 1) fpconform_say("%s", i ? " " : "[");
    print_code(column->bits, fpconform_value(column, row, i));
  }
  if (column->per_row > 1) fpconform_say("]");
}

/* Whether two rows are the ends of a range of inputs. Blocks have no order. */
static int ascends(const fpconform_column *x, size_t first, size_t last) {
  return x->per_row == 1 && fpconform_value(x, first, 0) < fpconform_value(x, last, 0);
}

static void print_inputs(const fpconform_table *table, const fpconform_failure *failure) {
  const fpconform_column *x = &table->columns[FPCONFORM_X];
  const int swept = fpconform_is_step_table(table);
  const uint64_t ends[] = {swept ? failure->first_x : failure->first_row,
                           swept ? failure->last_x : failure->last_row};
  const int has_more = ends[0] != ends[1];
  const int is_run = has_more && (swept || ascends(x, (size_t)ends[0], (size_t)ends[1]));
  fpconform_say("  x %s ", is_run ? "in" : "=");
  for (int i = 0; i <= is_run; i++) {
    if (i) fpconform_say("..");
    if (swept)
      print_code(x->bits, ends[i]);
    else
      print_row(x, (size_t)ends[i]);
  }
  if (is_run)
    fpconform_say(" (%s tested)", fpconform_decimal(ends[1] - ends[0] + 1));
  else if (has_more)
    fpconform_say(" and %s more rows", fpconform_decimal(ends[1] - ends[0]));
}

static void print_operands(const fpconform_table *table, const fpconform_failure *failure) {
  const size_t first = failure->first_row;
  print_inputs(table, failure);
  for (int i = FPCONFORM_SCALE; i < FPCONFORM_OPERANDS; i++)
    if (table->columns[i].rows && !(i == FPCONFORM_SEED && failure->is_trial)) {
      fpconform_say(", %s = ", fpconform_operand_names[i]);
      print_row(&table->columns[i], first);
    }
  if (table->wave > 1) fpconform_say(", lane %s", fpconform_decimal(first % table->wave));
}

/* Goes on to the call and the result whose answers hold `row`. */
static const fpconform_part *find_part(fpconform_call *call, size_t row) {
  const fpconform_part *part = call->parts;
  while (row >= part->first + part->rows)
    if (++part == call->parts + call->in.result_count && fpconform_next_call(call))
      part = call->parts;
  return part;
}

static void print_matrix_place(const fpconform_call *call, const fpconform_part *part,
                               const fpconform_failure *failure) {
  const fpconform_column *shapes = &call->table->columns[FPCONFORM_SHAPES];
  const size_t place = failure->first_row - part->first;
  const size_t more = failure->last_row - failure->first_row;
  const char *separator = "(";
  fpconform_say("  call %s ", fpconform_decimal(call->number));
  for (size_t i = 0; i < shapes->per_row; i++) {
    const uint64_t length = fpconform_value(shapes, call->number, i);
    if (!length) continue;
    fpconform_say("%s%s", separator, fpconform_decimal(length));
    separator = "x";
  }
  fpconform_say(")");
  if (call->in.result_count > 1) fpconform_say(", %s", call->result_names[part - call->parts]);
  fpconform_say(", row %s, column %s", fpconform_decimal(place / part->columns),
                fpconform_decimal(place % part->columns));
  if (more) fpconform_say(" and the next %s", fpconform_decimal(more));
}

/* Returns the result there, which lies in `call`. */
static const fpconform_part *print_place(const fpconform_table *table,
                                         const fpconform_failure *failure, fpconform_call *call) {
  fpconform_first_call(table, call);
  const fpconform_part *part = find_part(call, failure->first_row);
  if (table->matrices)
    print_matrix_place(call, part, failure);
  else
    print_operands(table, failure);
  return part;
}

static void print_failure(const fpconform_table *table, const fpconform_failure *failure) {
  if (failure->is_trial) table = table->trials;
  const fpconform_column *columns = table->columns, *expected = &columns[FPCONFORM_EXPECTED];
  const size_t row = failure->first_row, element = failure->element;
  const uint64_t match = fpconform_value(&columns[FPCONFORM_MATCH], row, element);
  fpconform_call call;
  const fpconform_part *part = print_place(table, failure, &call);
  const unsigned bits = fpconform_encoding_at(part, 0)->bits;
  if (table->element_bits && !element)
    fpconform_say(", the scale");
  else if (expected->per_row > 1)
    fpconform_say(", element %s", fpconform_decimal(table->element_bits ? element - 1 : element));
  fpconform_say(": got ");
  print_code(bits, failure->got);
  fpconform_say(", expected %s", match == FPCONFORM_WITHIN ? "a number from " : "");
  if (match == FPCONFORM_ANY_NAN)
    fpconform_say("any NaN");
  else
    print_code(bits, fpconform_value(expected, row, element));
  if (match == FPCONFORM_EITHER || match == FPCONFORM_WITHIN) {
    fpconform_say(" %s ", match == FPCONFORM_EITHER ? "or" : "to");
    print_code(bits, fpconform_value(&columns[FPCONFORM_OTHER], row, element));
  }
  if (fpconform_follows_scale(part, row, element)) {
    fpconform_say(", the first only under the scale ");
    print_code(expected->bits, fpconform_value(expected, fpconform_scale_row(part, row), 0));
  }
  if (failure->ignores_seeds) fpconform_say(": %s", FPCONFORM_TEXT_SEED_IGNORED);
  if (failure->away) {
    const uint64_t quarters = fpconform_value(&columns[FPCONFORM_QUARTERS], row, 0);
    fpconform_say(": %s, for %s of %s seeds, not about %s", FPCONFORM_TEXT_WRONG_FREQUENCY,
                  fpconform_decimal(failure->away - 1), fpconform_decimal(FPCONFORM_TRIAL_SEEDS),
                  fpconform_decimal(FPCONFORM_TRIAL_SEEDS / 4 * quarters));
  }
  if (failure->replay_rows)
    fpconform_say(" (only as row %s of a call of %s)", fpconform_decimal(failure->replay_position),
                  fpconform_decimal(failure->replay_rows));
  fpconform_say("\n");
}

static void print_spare_bits(const fpconform_table *table, const fpconform_outcome *outcome) {
  fpconform_failure place;
  fpconform_call call;
  place.first_row = place.last_row = outcome->row;
  place.first_x = place.last_x = outcome->x;
  place.is_trial = outcome->in_trials;
  print_place(place.is_trial ? table->trials : table, &place, &call);
  fpconform_say("\n");
}

void fpconform_print(const fpconform_table *table, fpconform_status status,
                     const fpconform_outcome *outcome, const fpconform_failures *failures) {
  const char *id = table->names.id, *checked = fpconform_decimal(outcome->checked);
  const char *how = fpconform_is_step_table(table) ? " in its sweep" : "";
  const char *rows = fpconform_decimal(outcome->call_rows);
  switch (status) {
  case FPCONFORM_PASSED:
    fpconform_say("PASS %s: %s checked, %s unspecified%s\n", id, checked,
                  fpconform_decimal(outcome->unspecified), how);
    break;
  case FPCONFORM_FAILED:
    fpconform_say("FAIL %s: %s wrong of %s%s\n", id, fpconform_decimal(outcome->wrong), checked, how);
    break;
  case FPCONFORM_DECLINED:
    fpconform_say("UNSUPPORTED %s: declined\n", id);
    break;
  case FPCONFORM_NOTHING_CHECKED:
    fpconform_say("UNSUPPORTED %s: the profile leaves every result unspecified\n", id);
    break;
  case FPCONFORM_BAD_RETURN:
    fpconform_say("ERROR %s: the backend returned %s from a call of %s rows%s\n", id,
                  fpconform_signed(outcome->returned), rows,
                  outcome->returned == FPCONFORM_UNSUPPORTED ? ", after accepting the case" : "");
    break;
  case FPCONFORM_OVERRUN:
    fpconform_say("ERROR %s: the backend wrote outside the output of a call of %s rows\n", id, rows);
    break;
  case FPCONFORM_SPARE_BITS:
    fpconform_say("ERROR %s: a result has spare bits set, or was not written, "
                  "in a call of %s rows\n", id, rows);
    print_spare_bits(table, outcome);
    break;
  case FPCONFORM_UNWRITTEN:
    fpconform_say("ERROR %s: the backend left output unwritten in a call of %s rows\n", id, rows);
    break;
  }
  if (outcome->declined_shapes)
    fpconform_say("  shapes declined: %s\n", fpconform_decimal(outcome->declined_shapes));
  for (size_t i = 0; i < failures->count && i < FPCONFORM_FAILURES_SHOWN; i++)
    print_failure(table, &failures->first[i]);
  if (failures->count > FPCONFORM_FAILURES_SHOWN)
    fpconform_say("  and %s more intervals\n",
                  fpconform_decimal(failures->count - FPCONFORM_FAILURES_SHOWN));
}

static void print_entry(const fpconform_known *known) {
  if (known->wrong)
    fpconform_say("%s wrong, digest 0x%s", fpconform_decimal(known->wrong),
                  fpconform_hex(known->digest, 64));
  if (known->wrong && known->error) fpconform_say(" and ");
  if (known->error) fpconform_say("an error%s%s", *known->error ? ", " : "", known->error);
}

/* For a known or a fixed fault it stands in place of the failures; otherwise it follows them. */
void fpconform_print_verdict(const fpconform_known *known, fpconform_verdict verdict,
                             fpconform_status status, const fpconform_outcome *outcome) {
  switch (verdict) {
  case FPCONFORM_NO_ENTRY:
    return;
  case FPCONFORM_NEWLY_TESTED:
    fpconform_say("  %s; if that is intended, update the baseline with "
                  "`fpconform check --write-baseline`\n", FPCONFORM_TEXT_NEWLY_TESTED);
    return;
  case FPCONFORM_KNOWN:
    fpconform_say("KNOWN %s: ", known->id);
    if (status == FPCONFORM_FAILED)
      fpconform_say("%s wrong of %s", fpconform_decimal(outcome->wrong),
                    fpconform_decimal(outcome->checked));
    else if (status == FPCONFORM_BAD_RETURN)
      fpconform_say("the backend returned %s", fpconform_signed(outcome->returned));
    else
      fpconform_say("a result has spare bits set");
    break;
  case FPCONFORM_OTHER_ELEMENTS:
    fpconform_say("  %s", FPCONFORM_TEXT_OTHER_ELEMENTS);
    break;
  case FPCONFORM_CHANGED:
  case FPCONFORM_OTHER_ANSWERS:
    fpconform_say("  these have digest 0x%s, but the baseline has ",
                  fpconform_hex(outcome->digest, 64));
    print_entry(known);
    break;
  case FPCONFORM_FIXED:
    fpconform_say("FAIL %s: fixed: stale baseline. Nothing is wrong now, so remove its entry of ",
                  known->id);
    print_entry(known);
    break;
  }
  fpconform_say(": ");
  for (const char *const *piece = known->reason; *piece; piece++) fpconform_say("%s", *piece);
  fpconform_say("\n");
}
