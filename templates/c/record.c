/* Prints all that the backend answers, for `fpconform verify`. After its prefix, a line is one of:
 *
 *   record VERSION
 *   case ID table|sweep COVERAGE DIGEST
 *   HEX                      the results, call after call, all in the width of the widest
 *   HEX*COUNT                one value, many times
 *   declined CALL            a call on matrices that was declined, counted from 0
 *   end HOW DETAIL ROWS CRC  how the case's last call went, and its rows
 *   finish CRC
 *
 * A CRC is of all that stands before it in the record, without the prefixes. */
#include "harness.h"

#define LINE_DIGITS 64
#define SHORTEST_RUN 32
#define JUNK_BYTE 0x9d
#define UNWRITTEN_CODE (-1)

static struct {
  uint32_t crc;
  const fpconform_table *table;
  unsigned bits; /* Of each value in a line. */
  unsigned char *marks;
  size_t calls;
  size_t unwritten; /* 1 + the first row that a call left unwritten, or 0. */
  uint64_t value, count; /* The run that is not yet in a line. */
  char line[LINE_DIGITS + 1];
  size_t used;
} record;

/* Printing. */

static void put(const char *text) {
  fpconform_say("%s", text);
  for (; *text; text++) record.crc = fpconform_crc(record.crc, (unsigned char)*text, 1);
}

static void start_line(const char *text) {
  fpconform_say(FPCONFORM_TEXT_RECORD_PREFIX);
  put(text);
}

static void put_word(const char *text) {
  put(" ");
  put(text);
}

static void end_with_crc(void) {
  put(" ");
  put(fpconform_hex(record.crc, 32));
  put("\n");
}

/* Values wait for a whole line, so that what a backend prints cannot cut one in two. */
static void flush_line(void) {
  if (!record.used) return;
  record.line[record.used] = '\0';
  record.used = 0;
  start_line(record.line);
  put("\n");
}

static void flush_run(void) {
  const char *digits = fpconform_hex(record.value, record.bits);
  if (record.count >= SHORTEST_RUN) {
    flush_line();
    start_line(digits);
    put("*");
    put(fpconform_decimal(record.count));
    put("\n");
    record.count = 0;
  }
  for (; record.count; record.count--) {
    for (const char *digit = digits; *digit; digit++) record.line[record.used++] = *digit;
    if (record.used == LINE_DIGITS) flush_line();
  }
}

static void end_case(const char *how, const char *detail, size_t rows) {
  start_line("end");
  put_word(how);
  put_word(detail);
  put_word(fpconform_decimal(rows));
  end_with_crc();
}

/* Calling. */

/* Runs the backend on results that are full of `junk`. */
static int call_on_junk(const fpconform_case *c, const fpconform_call *call, unsigned char junk) {
  for (const fpconform_part *part = call->parts; part < call->parts + call->in.result_count; part++)
    for (size_t i = 0, size = fpconform_part_bytes(part); i < size; i++) part->out[i] = junk;
  return fpconform_backend(c, &call->in, call->results[0]);
}

/* Junk in a result may be the answer. A byte that also keeps the opposite junk is unwritten. */
static int call_backend(const fpconform_case *c, const fpconform_call *call) {
  const fpconform_part *end = call->parts + call->in.result_count;
  const unsigned char junk = record.table->matrices ? 0xff : JUNK_BYTE, opposite = junk ^ 0xff;
  int holds_junk = 0, returned = call_on_junk(c, call, junk);
  size_t mark = 0;
  for (const fpconform_part *part = call->parts; part < end; part++)
    for (size_t i = 0, size = fpconform_part_bytes(part); i < size; i++, mark++) {
      if (mark % 8 == 0) record.marks[mark / 8] = 0;
      if (part->out[i] != junk) continue;
      record.marks[mark / 8] |= (unsigned char)(1 << mark % 8);
      holds_junk = 1;
    }
  if (returned || !holds_junk) return returned;

  returned = call_on_junk(c, call, opposite);
  mark = 0;
  for (const fpconform_part *part = call->parts; part < end && !returned; part++)
    for (size_t i = 0, size = fpconform_part_bytes(part); i < size; i++, mark++)
      if (part->out[i] == opposite && record.marks[mark / 8] >> mark % 8 & 1) {
        record.unwritten = 1 + i / part->value_size / part->columns;
        return UNWRITTEN_CODE;
      }
  return returned;
}

static void put_values(const fpconform_part *part) {
  for (size_t i = 0, count = fpconform_part_bytes(part) / part->value_size; i < count; i++) {
    const uint64_t value = fpconform_read(part->out, part->value_size, i);
    if (value != record.value) flush_run();
    record.value = value;
    record.count++;
  }
}

int fpconform_recorded_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  const fpconform_call *call = (const fpconform_call *)in;
  const int returned = call_backend(c, call);
  (void)out; /* It is the first part's. */
  for (size_t i = 0; i < in->result_count; i++) put_values(&call->parts[i]);
  if (returned == FPCONFORM_UNSUPPORTED && record.table->matrices) {
    start_line("declined");
    put_word(fpconform_decimal(record.calls));
    put("\n");
  }
  record.calls++;
  return returned;
}

/* The record and its cases. */

void fpconform_start_record(void) {
  record.crc = 0;
  start_line("record " FPCONFORM_TEXT_RECORD_VERSION "\n");
}

void fpconform_record_case(const fpconform_table *table, unsigned char *marks) {
  const fpconform_column *expected = &table->columns[FPCONFORM_EXPECTED];
  record.table = table;
  record.marks = marks;
  record.calls = record.unwritten = 0;
  record.bits = table->packed_bits ? 32 : 8 * (unsigned)fpconform_value_size(expected);
  start_line("case");
  put_word(table->names.id);
  put_word(fpconform_is_step_table(table) ? "sweep" : "table");
  put_word(table->stamp);
  put("\n");
}

static void end_calls(fpconform_status status, const fpconform_outcome *last) {
  flush_run();
  flush_line();
  if (status == FPCONFORM_OVERRUN)
    end_case(last->wrote_before ? "before" : "past", "0", last->call_rows);
  else if (record.unwritten)
    end_case("unwritten", fpconform_decimal(record.unwritten - 1), last->call_rows);
  else if (status == FPCONFORM_SPARE_BITS)
    end_case("spare", "0", last->call_rows);
  else
    end_case("returned", fpconform_signed(last->returned), last->call_rows);
}

fpconform_status fpconform_end_recorded_case(fpconform_status status, fpconform_outcome *outcome,
                                             void *memory) {
  if (status == FPCONFORM_FAILED && !fpconform_is_step_table(record.table)) {
    end_calls(fpconform_retry(record.table, fpconform_recorded_backend, memory, outcome), outcome);
    return status;
  }
  end_calls(status, outcome);
  return record.unwritten && status != FPCONFORM_OVERRUN ? FPCONFORM_UNWRITTEN : status;
}

void fpconform_record_unrun(const fpconform_table *table, int declined) {
  fpconform_record_case(table, NULL);
  end_case(declined ? "returned" : "unrun", fpconform_signed(FPCONFORM_UNSUPPORTED), 0);
}

void fpconform_finish_record(void) {
  start_line("finish");
  end_with_crc();
}
