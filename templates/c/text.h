/* Text without printf, which a board may lack, and which in newlib may lack %zu and 64 bits. */
#ifndef FPCONFORM_TEXT_H
#define FPCONFORM_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* All output goes through this. main.c defines it, or else the board does. */
void fpconform_write(const char *text, size_t length);

/* The only conversion in `format` is %s. */
#ifdef __GNUC__
__attribute__((format(printf, 1, 2)))
#endif
void fpconform_say(const char *format, ...);

/* The digits last until eight more numbers have been made. */
const char *fpconform_decimal(uint64_t value);
const char *fpconform_signed(int value);
const char *fpconform_hex(uint64_t value, unsigned bits);

/* zlib's CRC-32, continued from `crc` over the low `size` bytes of a value, the lowest first. */
uint32_t fpconform_crc(uint32_t crc, uint64_t value, size_t size);

#endif
