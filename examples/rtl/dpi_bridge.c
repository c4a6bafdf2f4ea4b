/* fpconform's `exec:` protocol as DPI functions, for cases whose only operand is x. */

#include <stdio.h>

#ifdef __cplusplus /* Verilator compiles it as C++. */
extern "C" {
#endif

static char line[4096];

/* The id of the next case, or "" once fpconform is done. */
const char *fpconform_next_case(void) {
  static char id[256];
  return fgets(line, sizeof line, stdin) && sscanf(line, "case %255s", id) == 1 ? id : "";
}

void fpconform_accept(int supported) {
  puts(supported ? "ok" : "unsupported");
  fflush(stdout);
}

/* 0 after the call's last row. */
int fpconform_next_row(unsigned *x) {
  char after;
  /* `end` starts with a hex digit, so the whole line must be a number. */
  if (fgets(line, sizeof line, stdin) && sscanf(line, "%x%c", x, &after) == 2 && after == '\n')
    return 1;
  puts("end");
  fflush(stdout);
  return 0;
}

void fpconform_answer(unsigned char result) { printf("%x\n", result); }

#ifdef __cplusplus
}
#endif
