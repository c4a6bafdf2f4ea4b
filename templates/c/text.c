#include "text.h"

#include <stdarg.h>

#define NUMBERS 8
#define MOST_DIGITS 20

static size_t length_of(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

void fpconform_say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  while (*format) {
    const char *piece = format;
    if (*format == '%') {
      piece = va_arg(arguments, const char *);
      fpconform_write(piece, length_of(piece));
      format += 2;
    } else {
      while (*format && *format != '%') format++;
      fpconform_write(piece, (size_t)(format - piece));
    }
  }
  va_end(arguments);
}

/* The end of an empty string, with room for digits before it. */
static char *new_number(void) {
  static char numbers[NUMBERS][MOST_DIGITS + 1];
  static unsigned next;
  return numbers[next++ % NUMBERS] + MOST_DIGITS;
}

static char *decimal(uint64_t value) {
  char *digits = new_number();
  do *--digits = (char)('0' + value % 10);
  while (value /= 10);
  return digits;
}

const char *fpconform_decimal(uint64_t value) { return decimal(value); }

const char *fpconform_signed(int value) {
  char *digits = decimal(value < 0 ? 0u - (unsigned)value : (unsigned)value);
  if (value < 0) *--digits = '-';
  return digits;
}

const char *fpconform_hex(uint64_t value, unsigned bits) {
  char *digits = new_number();
  for (unsigned done = 0; done < bits || value; done += 4, value >>= 4)
    *--digits = "0123456789abcdef"[value & 15];
  return digits;
}

uint32_t fpconform_crc(uint32_t crc, uint64_t value, size_t size) {
  static uint32_t remainders[256];
  if (!remainders[255])
    for (uint32_t byte = 0; byte < 256; byte++) {
      uint32_t rest = byte;
      for (int bit = 0; bit < 8; bit++) rest = rest >> 1 ^ (rest & 1 ? 0xedb88320 : 0);
      remainders[byte] = rest;
    }
  for (crc = ~crc; size; size--, value >>= 8) crc = crc >> 8 ^ remainders[(crc ^ value) & 0xff];
  return ~crc;
}
