/* Results are bytes. They are filled and judged in runs, so the cost is per run. */
#include "sweep.h"

#define ROWS FPCONFORM_SWEEP_ROWS
#define JUNK_BYTE 0xa5

#if __STDC_HOSTED__
#include <string.h>

static void fill(unsigned char *bytes, size_t count, unsigned char value) {
  memset(bytes, value, count);
}

static int all_equal(const unsigned char *bytes, size_t count) {
  return !memcmp(bytes, bytes + 1, count - 1);
}
#else
static void fill(unsigned char *bytes, size_t count, unsigned char value) {
  while (count--) *bytes++ = value;
}

static int all_equal(const unsigned char *bytes, size_t count) {
  for (size_t i = 1; i < count; i++)
    if (bytes[i] != bytes[0]) return 0;
  return 1;
}
#endif

typedef struct {
  const fpconform_table *steps;
  fpconform_call call;
  const void *operands[FPCONFORM_OPERANDS];
  unsigned char *out;
  unsigned mask;  /* The bits of a result that are not spare. */
  size_t step;    /* The step that holds `start`, */
  uint64_t start; /* which is the first input of this call. */
  fpconform_failure open; /* If is_open, a failure that later inputs may still extend. */
  int is_open;
  fpconform_report_function *report;
  void *context;
  fpconform_outcome *outcome;
} state;

static uint64_t cell(const state *s, int column, size_t step) {
  return fpconform_value(&s->steps->columns[column], step, 0);
}

/* Where a step ends, counted in rows of this call. It may be beyond them. */
static uint64_t step_end(const state *s, size_t step) {
  return cell(s, FPCONFORM_X, step) + 1 - s->start;
}

static size_t within_call(uint64_t end) { return end < ROWS ? (size_t)end : ROWS; }

/* Preparing a call. */

static void fill_scale(const state *s, fpconform_sweep_memory *memory) {
  const uint64_t scale = cell(s, FPCONFORM_SCALE, s->step);
  if (s->steps->columns[FPCONFORM_SCALE].bits == 8)
    fill(memory->scale.u8, ROWS, (unsigned char)scale);
  else
    for (size_t i = 0; i < ROWS; i++) memory->scale.u32[i] = (uint32_t)scale;
}

static void fill_inputs(const state *s, fpconform_sweep_memory *memory) {
  uint32_t x = (uint32_t)s->start;
  if (s->steps->columns[FPCONFORM_X].bits == 16)
    for (size_t i = 0; i < ROWS; i++) memory->x.u16[i] = (uint16_t)x++;
  else
    for (size_t i = 0; i < ROWS; i++) memory->x.u32[i] = x++;
}

/* Leaves a wrong answer in every result, so that one that the backend skips cannot pass. */
static void fill_with_junk(const state *s) {
  for (size_t row = 0, step = s->step; row < ROWS; step++) {
    const size_t end = within_call(step_end(s, step));
    const uint64_t code = fpconform_junk(s->call.parts, step, 0, JUNK_BYTE & s->mask);
    fill(s->out + row, end - row, (unsigned char)((JUNK_BYTE & ~s->mask) | code));
    row = end;
  }
}

/* Judging a call. */

static void close_failure(state *s) {
  if (!s->is_open) return;
  const fpconform_failure *failure = &s->open;
  const uint64_t base = cell(s, FPCONFORM_SCALE_CODE, failure->first_row) << 32;
  s->outcome->wrong += failure->last_x - failure->first_x + 1;
  s->outcome->digest +=
      fpconform_digest(s->call.parts, base | failure->first_x, base | failure->last_x, failure->got);
  s->report(s->context, failure);
  s->is_open = 0;
}

static void add_failure(state *s, uint64_t first, size_t count, uint64_t got) {
  fpconform_failure *open = &s->open;
  if (!s->is_open || open->first_row != s->step || open->got != got || open->last_x + 1 != first) {
    close_failure(s);
    open->first_row = open->last_row = s->step;
    open->first_x = first;
    open->got = got;
    s->is_open = 1;
  }
  open->last_x = first + count - 1;
}

static size_t run_length(const unsigned char *bytes, size_t count) {
  size_t length = 1;
  if (all_equal(bytes, count)) return count;
  while (bytes[length] == bytes[0]) length++;
  return length;
}

/* Judges the rows that lie in the present step. Returns 0 at a result with spare bits. */
static int judge_step(state *s, size_t row, size_t end) {
  for (size_t length; row < end; row += length) {
    const unsigned got = s->out[row];
    if (got > s->mask) {
      s->outcome->row = s->step;
      s->outcome->x = s->start + row;
      return 0;
    }
    length = run_length(s->out + row, end - row);
    fpconform_count(s->outcome, cell(s, FPCONFORM_MATCH, s->step), length);
    if (fpconform_rejects(s->call.parts, s->step, 0, got))
      add_failure(s, s->start + row, length, got);
  }
  return 1;
}

static fpconform_status judge(state *s) {
  for (size_t row = 0; row < ROWS; row = within_call(step_end(s, s->step++))) {
    const uint64_t end = step_end(s, s->step);
    if (!judge_step(s, row, within_call(end))) return FPCONFORM_SPARE_BITS;
    if (end > ROWS) break;
  }
  return FPCONFORM_PASSED;
}

/* One case. */

/* One row of zeros. Only this call may decline. */
static fpconform_status call_with_zeros(state *s, fpconform_backend_function *backend,
                                        fpconform_sweep_memory *memory) {
  memory->x.u32[0] = memory->scale.u32[0] = 0;
  s->out[0] = (unsigned char)fpconform_junk(s->call.parts, 0, 0, JUNK_BYTE & s->mask);
  fpconform_set_rows(&s->call, 1);
  const fpconform_status status =
      fpconform_call_backend(&s->call, s->operands, backend, 1, s->outcome);
  fpconform_set_rows(&s->call, ROWS);
  return status == FPCONFORM_PASSED && s->out[0] > s->mask ? FPCONFORM_SPARE_BITS : status;
}

/* Its answer counts only as a last resort, as in a table, and if the sweep starts with that row. */
static void judge_zeros(state *s, unsigned got) {
  const int scaled = s->steps->columns[FPCONFORM_SCALE].rows && cell(s, FPCONFORM_SCALE, 0);
  if (s->outcome->wrong || scaled || !fpconform_rejects(s->call.parts, 0, 0, got)) return;
  s->step = 0;
  add_failure(s, 0, 1, got);
  close_failure(s);
  if (!s->outcome->checked) s->outcome->checked = 1;
}

fpconform_status fpconform_sweep(const fpconform_table *steps, fpconform_backend_function *backend,
                                 fpconform_sweep_memory *memory, fpconform_report_function *report,
                                 fpconform_progress_function *progress, void *context,
                                 fpconform_outcome *outcome) {
  const uint64_t domain = UINT64_C(1) << steps->columns[FPCONFORM_X].bits;
  state s;
  s.steps = steps;
  s.out = memory->out + FPCONFORM_GUARD_BYTES;
  s.mask = (1u << steps->columns[FPCONFORM_EXPECTED].bits) - 1;
  s.step = s.is_open = 0;
  fpconform_clear(&s.open, sizeof s.open);
  s.report = report;
  s.context = context;
  s.outcome = outcome;
  fpconform_clear(outcome, sizeof *outcome);

  fpconform_first_call(steps, &s.call);
  s.call.parts[0].out = s.out;
  for (int i = 0; i < FPCONFORM_OPERANDS; i++) {
    const void *buffer = i == FPCONFORM_X ? &memory->x : &memory->scale;
    s.operands[i] = steps->columns[i].rows ? buffer : NULL;
  }

  uint64_t total = 0;
  for (size_t step = 0; step < steps->columns[FPCONFORM_X].rows; step++)
    if (cell(&s, FPCONFORM_X, step) == domain - 1) total += domain;

  fpconform_status status = call_with_zeros(&s, backend, memory);
  if (status != FPCONFORM_PASSED) return status;
  const unsigned for_zeros = s.out[0];
  for (uint64_t done = 0; done < total && status == FPCONFORM_PASSED; done += ROWS) {
    s.start = done & (domain - 1);
    if (s.operands[FPCONFORM_SCALE] && !s.start) fill_scale(&s, memory);
    fill_inputs(&s, memory);
    fill_with_junk(&s);
    status = fpconform_call_backend(&s.call, s.operands, backend, (size_t)(done / ROWS), outcome);
    if (status == FPCONFORM_DECLINED) status = FPCONFORM_BAD_RETURN;
    if (status == FPCONFORM_PASSED) status = judge(&s);
    if (progress) progress(context, done + ROWS, total);
  }
  close_failure(&s);
  judge_zeros(&s, for_zeros);
  if (status != FPCONFORM_PASSED) return status;
  if (outcome->wrong) return FPCONFORM_FAILED;
  return outcome->checked ? FPCONFORM_PASSED : FPCONFORM_NOTHING_CHECKED;
}
