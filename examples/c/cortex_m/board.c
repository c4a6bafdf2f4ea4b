/* The C suite on a bare Cortex-M. It prints through semihosting: to a debugger, or to QEMU. */
#include <stdint.h>

#include "firmware.h"

enum { SYS_WRITE0 = 0x04, SYS_EXIT_EXTENDED = 0x20, APPLICATION_EXIT = 0x20026 };

extern char stack_top[], data_image[], data_start[], data_end[], bss_end[]; /* From board.ld. */

static void ask_host(uint32_t operation, const void *argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

/* Each request stops the processor, so text goes by the line. */
void fpconform_write(const char *text, size_t length) {
  static char line[128];
  static size_t used;
  for (; length; length--, text++) {
    line[used++] = *text;
    if (*text != '\n' && used < sizeof line - 1) continue;
    line[used] = '\0';
    used = 0;
    ask_host(SYS_WRITE0, line);
  }
}

static void stop(uint32_t status) {
  const uint32_t reason[] = {APPLICATION_EXIT, status};
  for (;;) ask_host(SYS_EXIT_EXTENDED, reason);
}

static void print(const char *text) {
  while (*text) fpconform_write(text++, 1);
}

static void fault(void) {
  print("ERROR ");
  print(fpconform_running ? fpconform_running : "outside any case");
  print(": the processor faulted\n");
  stop(3);
}

__attribute__((used)) static void start(void) {
  volatile char *to = data_start;
  for (const char *from = data_image; to < data_end;) *to++ = *from++;
  while (to < bss_end) *to++ = 0;
  stop((uint32_t)fpconform_firmware());
}

/* A debugger or an emulator may jump here without loading the stack pointer. */
__attribute__((naked)) void reset(void) { __asm__("ldr r0, =stack_top\n mov sp, r0\n bl start"); }

__attribute__((used, section(".vectors"))) static const struct {
  char *stack;
  void (*handlers[3])(void); /* Reset, NMI and HardFault. */
} vectors = {stack_top, {reset, fault, fault}};
