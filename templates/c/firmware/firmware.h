/* The harness on a board: no C library, file system or heap. Usable from C++. */
#ifndef FPCONFORM_FIRMWARE_H
#define FPCONFORM_FIRMWARE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The board defines this, to send text to its console. The text has no final zero. */
void fpconform_write(const char *text, size_t length);

/* Runs the cases. Returns 0 if the backend conforms, or else fpconform's exit status. */
int fpconform_firmware(void);

/* For a fault handler: the id of the case that is running, or NULL. */
extern const char *volatile fpconform_running;

#ifdef __cplusplus
}
#endif

#endif
