/* The harness as a program. */
#include "hosted.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: harness [--data DIR] [--sweep] [--require-all] [--verbose] [--record]\n"
    "               [--name BACKEND] [--passed FILE] [PATTERN...]\n"
    "Runs the cases whose whole id matches a PATTERN, in which * is any text; by default, all.\n"
    "--sweep runs every input of each narrowing from 16 or 32 bits.\n"
    "--require-all fails a case that is unsupported.\n"
    "--record also prints the backend's answers, for `fpconform verify`.\n"
    "--name is for the summary, in place of the BACKEND that it was built with.\n"
    "--passed creates FILE at the end of a run that conforms; with -, it prints a last line.\n"
    "Exit status: 0 conforms, 1 wrong results or a stale baseline, 2 bad usage or data,\n"
    "3 the backend failed or nothing was checked.\n";

static const char *passed;

void fpconform_write(const char *text, size_t length) { fwrite(text, 1, length, stdout); }

void *fpconform_allocate(size_t bytes) { return malloc(bytes); }

void fpconform_say_out_of_memory(const char *id, size_t bytes) {
  printf("ERROR %s: out of memory; it needs %s bytes\n", id, fpconform_decimal(bytes));
}

void fpconform_release(void *memory) {
  fflush(stdout); /* After a long overrun, free may crash. */
  free(memory);
}

static void require_a_match(const char *pattern) {
  if (fpconform_matches_a_case(pattern)) return;
  fprintf(stderr, "no case matches '%s': a pattern covers a whole id, as in '%s-*'\n", pattern,
          fpconform_tests[0].table.names.op);
  exit(FPCONFORM_EXIT_USAGE);
}

/* Takes the value of the option at argv[0]. Another would replace it unseen. */
static void take_once(const char **value, char **argv) {
  if (*value || !*argv[1]) {
    fprintf(stderr, "%s %s\n", argv[0], *value ? "is given twice" : "has an empty value");
    exit(FPCONFORM_EXIT_USAGE);
  }
  *value = argv[1];
}

/* The patterns move to the front of argv. */
static fpconform_options parse(int argc, char **argv) {
  fpconform_options chosen = {.patterns = (const char *const *)argv};
  const char *data = NULL;
  int patterns = 0;
  for (int i = 1; i < argc; i++) {
    if (!strcmp(argv[i], "--data") && i + 1 < argc) {
      take_once(&data, &argv[i++]);
    } else if (!strcmp(argv[i], "--name") && i + 1 < argc) {
      take_once(&chosen.name, &argv[i++]);
    } else if (!strcmp(argv[i], "--passed") && i + 1 < argc) {
      take_once(&passed, &argv[i++]);
    } else if (!strcmp(argv[i], "--require-all")) {
      chosen.require_all = 1;
    } else if (!strcmp(argv[i], "--sweep")) {
      chosen.sweep = 1;
    } else if (!strcmp(argv[i], "--verbose")) {
      chosen.verbose = 1;
    } else if (!strcmp(argv[i], "--record")) {
      chosen.record = 1;
    } else if (!strcmp(argv[i], "--help")) {
      fputs(usage, stdout);
      exit(0);
    } else if (argv[i][0] == '-') {
      fputs(usage, stderr);
      exit(FPCONFORM_EXIT_USAGE);
    } else {
      require_a_match(argv[i]);
      argv[patterns++] = argv[i];
    }
  }
  argv[patterns] = NULL;
  if (data) fpconform_data_folder = data;
#ifdef FPCONFORM_NAME
  if (!chosen.name) chosen.name = FPCONFORM_NAME;
#endif
  return chosen;
}

int main(int argc, char **argv) {
  fpconform_watch(NULL);
  const fpconform_options chosen = parse(argc, argv);
  const int status = fpconform_run(&chosen);
  fflush(NULL);
  if (status) _Exit(status); /* A backend's destructor must not get to change it. */
  if (passed && !strcmp(passed, "-")) {
    fputs(FPCONFORM_CONFORMS, stdout);
  } else if (passed) {
    FILE *file = fopen(passed, "w");
    if (file) fclose(file);
  }
  return 0;
}
