/* All that a board adds. This one prints through the C library; yours may write to a UART. */
#include <stdio.h>

#include "firmware.h"

void fpconform_write(const char *text, size_t length) { fwrite(text, 1, length, stdout); }

int main(void) { return fpconform_firmware(); }
