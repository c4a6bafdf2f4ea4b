/* Bochs as a board. */
#include <stddef.h>
#include <stdint.h>

#include "firmware.h"

#define CONSOLE 0xe9
#define POWER 0x8900
#define EXCEPTIONS 32

static void send(unsigned short port, const char *text, size_t length) {
  __asm__ volatile("rep outsb" : "+S"(text), "+c"(length) : "d"(port) : "memory");
}

void fpconform_write(const char *text, size_t length) { send(CONSOLE, text, length); }

static void stop(void) { send(POWER, "Shutdown", 8); }

static void on_exception(void) {
  send(CONSOLE, "processor exception\n", 20);
  stop();
}

/* Without a handler Bochs would idle for ever. */
static void catch_exceptions(void) {
  static uint64_t gates[EXCEPTIONS][2];
  const uint64_t handler = (uintptr_t)on_exception, code_segment = 0x18, interrupt_gate = 0x8e;
  for (int i = 0; i < EXCEPTIONS; i++)
    gates[i][0] = handler >> 16 << 48 | interrupt_gate << 40 | code_segment << 16 | (uint16_t)handler;
  const struct __attribute__((packed)) {
    uint16_t limit;
    void *base;
  } table = {sizeof gates - 1, gates};
  __asm__ volatile("lidt %0" : : "m"(table) : "memory");
}

void run_and_stop(void) {
  catch_exceptions();
  fpconform_firmware();
  stop();
}

void *memcpy(void *to, const void *from, size_t bytes) {
  void *next = to;
  __asm__ volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(bytes) : : "memory");
  return to;
}

void *memset(void *to, int value, size_t bytes) {
  void *next = to;
  __asm__ volatile("rep stosb" : "+D"(next), "+c"(bytes) : "a"(value) : "memory");
  return to;
}
