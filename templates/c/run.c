/* Runs the selected cases against fpconform_backend. */
#include "harness.h"

typedef struct {
  size_t passed, failed, unsupported, errors, known, unswept, unsweepable, lack_shapes, left_out;
  size_t width; /* The greatest of a case in which ranges were checked. */
  uint64_t checked, either, within, wrong, unspecified, unjudged;
  int bad_data, used_baseline, can_sweep;
} totals;

static int matches(const char *pattern, const char *id) {
  if (*pattern != '*') return *pattern == *id && (!*id || matches(pattern + 1, id + 1));
  while (*pattern == '*') pattern++;
  do {
    if (matches(pattern, id)) return 1;
  } while (*id++);
  return 0;
}

static int is_selected(const fpconform_options *options, const char *id) {
  for (const char *const *pattern = options->patterns; *pattern; pattern++)
    if (matches(*pattern, id)) return 1;
  return !*options->patterns;
}

int fpconform_matches_a_case(const char *pattern) {
  for (size_t i = 0; i < fpconform_test_count; i++)
    if (matches(pattern, fpconform_tests[i].table.names.id)) return 1;
  return 0;
}

int fpconform_is_intact(const fpconform_column *column) {
  const size_t size = fpconform_value_size(column);
  uint32_t crc = 0;
  for (size_t i = 0; i < column->rows * column->per_row; i++)
    crc = fpconform_crc(crc, fpconform_value(column, 0, i), size);
  return crc == column->crc32;
}

static fpconform_status run(const fpconform_table *table, fpconform_backend_function *backend,
                            void *memory, fpconform_failures *failures,
                            fpconform_outcome *outcome) {
  if (!fpconform_is_step_table(table))
    return fpconform_compare(table, backend, memory, fpconform_collect, failures, outcome);
  fpconform_start_progress(table->names.id);
  const fpconform_status status = fpconform_sweep(table, backend, memory, fpconform_collect,
                                                  fpconform_show_progress, failures, outcome);
  fpconform_end_progress();
  return status;
}

static int has_every_input(const fpconform_table *table) {
  size_t bits = 0;
  for (int i = 0; i < FPCONFORM_OPERANDS; i++)
    bits += table->columns[i].bits * table->columns[i].per_row;
  return !table->matrices && bits < 32 && table->columns[FPCONFORM_X].rows >> bits;
}

static size_t memory_for(const fpconform_table *table) {
  if (fpconform_is_step_table(table)) return sizeof(fpconform_sweep_memory);
  return fpconform_memory_needed(table);
}

static int declines(const fpconform_table *table, fpconform_outcome *outcome) {
  void *memory = fpconform_allocate(fpconform_memory_to_ask(table));
  const int declined = memory && fpconform_declines(table, fpconform_backend, memory, outcome);
  fpconform_release(memory);
  return declined;
}

/* Returns 0 if there is no memory for the case, unless the backend declines it. */
static int check(const fpconform_test *test, const fpconform_table *table,
                 const fpconform_options *options, totals *sum) {
  const size_t needed = memory_for(table);
  const size_t marks = options->record ? (needed / 8 / 64 + 1) * 64 : 0;
  unsigned char *memory = fpconform_allocate(marks + needed);
  fpconform_failures failures;
  fpconform_outcome outcome;
  fpconform_status status = FPCONFORM_DECLINED;
  failures.count = 0;
  if (!memory) {
    if (!declines(table, &outcome)) {
      fpconform_say_out_of_memory(table->names.id, marks + needed);
      return 0;
    }
    if (options->record) fpconform_record_unrun(table, 1);
  } else if (options->record) {
    fpconform_record_case(table, memory);
    status = run(table, fpconform_recorded_backend, memory + marks, &failures, &outcome);
    status = fpconform_end_recorded_case(status, &outcome, memory + marks);
  } else {
    status = run(table, fpconform_backend, memory, &failures, &outcome);
  }

  const int is_sweep = fpconform_is_step_table(table);
  const fpconform_known *known = is_sweep ? test->sweep_entry : test->table_entry;
  const fpconform_verdict verdict = fpconform_apply(test, known, status, &outcome);
  const int unsupported = status == FPCONFORM_DECLINED || status == FPCONFORM_NOTHING_CHECKED;
  if (verdict != FPCONFORM_KNOWN && verdict != FPCONFORM_FIXED &&
      (options->verbose || !(unsupported || status == FPCONFORM_PASSED)))
    fpconform_print(table, status, &outcome, &failures);
  fpconform_print_verdict(known, verdict, status, &outcome);
  if (status == FPCONFORM_FAILED && verdict == FPCONFORM_NO_ENTRY &&
      (is_sweep ? test->table_entry : test->sweep_entry))
    fpconform_say("  the baseline has only this case's %s; if that is intended, update it with "
                  "`fpconform check --sweep --write-baseline`\n", is_sweep ? "table" : "sweep");
  const int lost_shapes = outcome.declined_shapes && fpconform_lost_shapes(test, table, memory + marks);
  const int lost = lost_shapes || (status == FPCONFORM_DECLINED && test->was_supported);
  const int is_accepted = status == FPCONFORM_PASSED || verdict == FPCONFORM_KNOWN;
  const int lacks_shapes = is_accepted && outcome.declined_shapes;
  const int lacking = lost || (options->require_all && (unsupported || lacks_shapes));
  if (lacking)
    fpconform_say("FAIL %s: %s%s\n", table->names.id,
                  lost ? FPCONFORM_TEXT_SUPPORT_LOST : FPCONFORM_TEXT_REQUIRED,
                  lacks_shapes || lost_shapes ? " in some shapes" : "");
  fpconform_release(memory);

  const int is_stale = verdict == FPCONFORM_FIXED || verdict == FPCONFORM_OTHER_ANSWERS ||
                       verdict == FPCONFORM_OTHER_ELEMENTS;
  if (verdict == FPCONFORM_KNOWN && !lacking)
    sum->known++;
  else if (is_stale || status == FPCONFORM_FAILED || (lacking && (is_accepted || unsupported)))
    sum->failed++;
  else if (status == FPCONFORM_PASSED)
    sum->passed++;
  else if (unsupported)
    sum->unsupported++;
  else
    sum->errors++;
  sum->checked += outcome.checked;
  sum->either += outcome.either;
  sum->within += outcome.within;
  if (outcome.within && test->width > sum->width) sum->width = test->width;
  sum->wrong += outcome.wrong;
  sum->unspecified += outcome.unspecified;
  sum->unjudged += outcome.unjudged;
  sum->lack_shapes += outcome.declined_shapes != 0;
  sum->used_baseline |= known || test->was_supported;
  if (outcome.checked && !is_sweep && !has_every_input(table)) {
    sum->unswept += test->steps && !options->sweep;
    sum->unsweepable += !test->steps && options->sweep;
  }
  return 1;
}

static void load_and_check(const fpconform_test *test, const fpconform_table *table,
                           const fpconform_options *options, totals *sum) {
  const fpconform_table *loaded = fpconform_load(table);
  if (loaded && check(test, loaded, options, sum)) return;
  if (options->record) fpconform_record_unrun(table, 0);
  sum->bad_data |= !loaded;
  sum->errors++;
}

static void say_not_tested(const char *what, size_t cases, const char *why) {
  if (!cases) return;
  fpconform_say("Not tested: %s%s case%s%s\n", what, fpconform_decimal(cases),
                cases == 1 ? "" : "s", why);
}

static int summarize(const totals *sum, const fpconform_options *options) {
  if (options->name) fpconform_say("Backend: %s\n", options->name);
  for (const char *const *line = fpconform_not_tested; *line; line++)
    fpconform_say("Not tested: %s\n", *line);
  say_not_tested("", sum->left_out, " that no pattern matches");
  say_not_tested("", sum->unsupported, " unsupported (see VERBOSE=1)");
  say_not_tested("the shapes that were declined, in ", sum->lack_shapes, " (see VERBOSE=1)");
  say_not_tested("inputs outside the tables, in ", sum->unswept, " (see make sweep)");
  say_not_tested("inputs outside the tables, in ", sum->unsweepable, " that cannot be swept");
  const int swept_nothing = options->sweep && !sum->can_sweep;
  if (swept_nothing) fpconform_say("Not tested: %s\n", FPCONFORM_TEXT_NOTHING_SWEPT);
  fpconform_say("Cases: %s passed, %s failed, %s unsupported, %s errors",
                fpconform_decimal(sum->passed), fpconform_decimal(sum->failed),
                fpconform_decimal(sum->unsupported), fpconform_decimal(sum->errors));
  if (sum->known) fpconform_say(", %s known", fpconform_decimal(sum->known));
  fpconform_say(". Results: %s checked, %s wrong, %s unspecified.\n",
                fpconform_decimal(sum->checked), fpconform_decimal(sum->wrong),
                fpconform_decimal(sum->unspecified));
  if (sum->either)
    fpconform_say("%s checked results had two allowed answers.\n", fpconform_decimal(sum->either));
  if (sum->within)
    fpconform_say("%s checked results had an allowed range.\n", fpconform_decimal(sum->within));
  if (sum->width) fpconform_say("%s\n", fpconform_widths[sum->width]);
  if (sum->unjudged)
    fpconform_say("%s elements were unjudged under wrong scales.\n", fpconform_decimal(sum->unjudged));
  if (fpconform_has_baseline && !sum->used_baseline)
    fpconform_say("%s\n", FPCONFORM_TEXT_NO_ENTRY_APPLIED);
  if (!sum->checked) fpconform_say("Nothing was checked.\n");
  if (sum->bad_data) return FPCONFORM_EXIT_USAGE;
  if (sum->errors || !sum->checked) return FPCONFORM_EXIT_ERROR;
  return sum->failed || (swept_nothing && options->require_all) ? FPCONFORM_EXIT_WRONG : 0;
}

int fpconform_run(const fpconform_options *options) {
  totals sum;
  fpconform_clear(&sum, sizeof sum);
  if (options->record) fpconform_start_record();
  for (size_t i = 0; i < fpconform_test_count; i++) {
    const fpconform_test *test = &fpconform_tests[i];
    if (!is_selected(options, test->table.names.id)) {
      sum.left_out++;
      continue;
    }
    fpconform_watch(test->table.names.id);
    load_and_check(test, &test->table, options, &sum);
    if (options->sweep && test->steps) load_and_check(test, test->steps, options, &sum);
    sum.can_sweep |= test->steps || has_every_input(&test->table);
  }
  fpconform_watch(NULL);
  if (options->record) fpconform_finish_record();
  return summarize(&sum, options);
}
