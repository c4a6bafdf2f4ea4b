/* Names the case in which the process dies, and keeps a backend's exit(0) from being a pass. */
#include "hosted.h"

#include <stdlib.h>
#include <string.h>

static const char *volatile running;

static const struct {
  int number;
  const char *text;
} signals[] = {
    {SIGSEGV, "the backend crashed (SIGSEGV)"}, {SIGABRT, "the backend crashed (SIGABRT)"},
    {SIGFPE, "the backend crashed (SIGFPE)"},   {SIGILL, "the backend crashed (SIGILL)"},
    {SIGTERM, "stopped (SIGTERM)"},             {SIGINT, "stopped (SIGINT)"},
#ifdef HAS_POSIX
    {SIGBUS, "the backend crashed (SIGBUS)"},   {SIGTRAP, "the backend crashed (SIGTRAP)"},
#endif
};
#define SIGNAL_COUNT (sizeof signals / sizeof *signals)

static void say(const char *text) {
#ifdef HAS_POSIX
  if (write(STDERR_FILENO, text, strlen(text)) < 0) return; /* stdio is unsafe in a handler. */
#else
  fputs(text, stderr);
#endif
}

static void die(const char *reason) {
  say(fpconform_progress_shown ? "\nERROR " : "ERROR ");
  say(running ? running : "outside any case");
  say(": ");
  say(reason);
  say("\n");
  _Exit(FPCONFORM_EXIT_ERROR);
}

static void on_signal(int number) {
  for (size_t i = 0; i < SIGNAL_COUNT; i++)
    if (signals[i].number == number) die(signals[i].text);
}

static void on_early_exit(void) {
  if (!running) return;
  fflush(NULL);
  die("the backend called exit");
}

static void install(void) {
  atexit(on_early_exit);
#ifdef HAS_POSIX
  /* After a stack overflow the handler needs a stack of its own. A sanitizer may have set one. */
  static char memory[1 << 16];
  stack_t stack = {.ss_sp = memory, .ss_size = sizeof memory}, present;
  if (!sigaltstack(NULL, &present) && present.ss_flags & SS_DISABLE) sigaltstack(&stack, NULL);
  struct sigaction action = {.sa_flags = SA_ONSTACK};
  action.sa_handler = on_signal;
  sigemptyset(&action.sa_mask);
  for (size_t i = 0; i < SIGNAL_COUNT; i++) sigaction(signals[i].number, &action, NULL);
#else
  for (size_t i = 0; i < SIGNAL_COUNT; i++) signal(signals[i].number, on_signal);
#endif
}

void fpconform_watch(const char *id) {
  static int installed;
  if (!installed) install();
  installed = 1;
  fflush(stdout); /* What earlier cases printed must survive a crash. */
  running = id;
}

#if defined(__GNUC__) && defined(__ELF__)
/* Before the backend's own constructors, which may start a device and give up. */
__attribute__((constructor(101))) static void watch_start_up(void) { fpconform_watch("start-up"); }
#endif
