/* What the parts of the harness that need a C library share. */
#ifndef FPCONFORM_HOSTED_H
#define FPCONFORM_HOSTED_H

#include <signal.h>
#include <stdio.h>

#include "harness.h"

extern const char *fpconform_data_folder;
extern volatile sig_atomic_t fpconform_progress_shown; /* As a bar on stderr. */

/* Returns whether the file held exactly `size` bytes. */
int fpconform_read_gzip(FILE *file, unsigned char *out, size_t size);

#endif
