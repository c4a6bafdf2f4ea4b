/* A progress bar for one sweep. The time left is that case's: a backend may decline the rest. */
#include "hosted.h"

#include <time.h>

#define BAR "############"
#define BAR_WIDTH ((int)sizeof BAR - 1)
#define REDRAW_SECONDS 0.2

volatile sig_atomic_t fpconform_progress_shown;
static const char *running; /* NULL if there is no terminal. */
static double started, drawn;

#ifdef HAS_POSIX
static int is_terminal(void) { return isatty(STDERR_FILENO); }

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}
#else
static int is_terminal(void) { return 0; }
static double now(void) { return 0; }
#endif

void fpconform_start_progress(const char *id) {
  running = is_terminal() ? id : NULL;
  started = drawn = now();
}

void fpconform_show_progress(void *context, uint64_t done, uint64_t total) {
  (void)context;
  if (!running || now() - drawn < REDRAW_SECONDS) return;
  drawn = now();
  const double part = (double)done / (double)total;
  const unsigned long left = (unsigned long)((drawn - started) * (1 - part) / part + 0.5);
  fpconform_progress_shown = 1;
  /* The id is cut to fit 80 columns: a line that wraps cannot be drawn over. */
  fprintf(stderr, "\r[%-*.*s] %3d%% ETA %lu:%02lu:%02lu %.46s\033[K", BAR_WIDTH,
          (int)(part * BAR_WIDTH), BAR, (int)(part * 100), left / 3600, left / 60 % 60, left % 60,
          running);
}

void fpconform_end_progress(void) {
  if (fpconform_progress_shown) fputs("\r\033[K", stderr);
  fpconform_progress_shown = 0;
}
