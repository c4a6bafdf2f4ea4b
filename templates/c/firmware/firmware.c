/* A board has no command line, so the options are macros. */
#include "firmware.h"

#include "../harness.h"

#ifndef FPCONFORM_FIRMWARE
#error compile all of the harness with -DFPCONFORM_FIRMWARE
#endif
#ifndef FPCONFORM_MEMORY
#define FPCONFORM_MEMORY 32768
#endif
#ifndef FPCONFORM_CASES
#define FPCONFORM_CASES /* Strings, with a comma after each. */
#endif

static const char *const patterns[] = {FPCONFORM_CASES NULL};

static const fpconform_options options = {
#ifdef FPCONFORM_NAME
    .name = FPCONFORM_NAME, /* A string: the backend's, for the summary. */
#endif
#ifdef FPCONFORM_SWEEP
    .sweep = 1,
#endif
#ifdef FPCONFORM_REQUIRE_ALL
    .require_all = 1,
#endif
#ifdef FPCONFORM_VERBOSE
    .verbose = 1,
#endif
#ifdef FPCONFORM_RECORD
    .record = 1,
#endif
    .patterns = patterns,
};

const char *volatile fpconform_running;

void fpconform_watch(const char *id) { fpconform_running = id; }

const fpconform_table *fpconform_load(const fpconform_table *table) {
  for (int i = 0; i < FPCONFORM_COLUMNS; i++)
    if (table->columns[i].rows && !fpconform_is_intact(&table->columns[i])) {
      fpconform_say("ERROR %s: the embedded copy of %s has the wrong checksum\n", table->names.id,
                    table->columns[i].file);
      return NULL;
    }
  return table;
}

void *fpconform_allocate(size_t bytes) {
  static uint64_t memory[(FPCONFORM_MEMORY + 7) / 8];
  return bytes <= sizeof memory ? memory : NULL;
}

void fpconform_say_out_of_memory(const char *id, size_t bytes) {
  fpconform_say("ERROR %s: out of memory; build with -DFPCONFORM_MEMORY=%s or more\n", id,
                fpconform_decimal(bytes));
}

void fpconform_release(void *memory) { (void)memory; }

void fpconform_start_progress(const char *id) { (void)id; }

void fpconform_show_progress(void *context, uint64_t done, uint64_t total) {
  (void)context, (void)done, (void)total;
}

void fpconform_end_progress(void) {}

int fpconform_firmware(void) {
  for (const char *const *pattern = patterns; *pattern; pattern++)
    if (!fpconform_matches_a_case(*pattern)) {
      fpconform_say("no case matches '%s': a pattern covers a whole id\n", *pattern);
      return FPCONFORM_EXIT_USAGE;
    }
  const int status = fpconform_run(&options);
  if (!status) fpconform_say(FPCONFORM_CONFORMS);
  return status;
}
