/* What the parts of the harness that need a C library share. It comes before any system header. */
#ifndef FPCONFORM_HOSTED_H
#define FPCONFORM_HOSTED_H

#if defined(__unix__) || defined(__APPLE__)
#define HAS_POSIX
#ifndef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700
#endif
#include <unistd.h>
#endif

#include <signal.h>
#include <stdio.h>

#include "harness.h"

extern const char *fpconform_data_folder;
extern volatile sig_atomic_t fpconform_progress_shown; /* As a bar on stderr. */

/* Returns whether the file held exactly `size` bytes. */
int fpconform_read_gzip(FILE *file, unsigned char *out, size_t size);

#endif
