/* Runs f32 instructions on x86-64 or AArch64 Linux, and reports the status register after each.
 * It reads records of five words: the operation, the control register, x, y and z. It needs no
 * library. */
#include <stdint.h>

enum { ADD, MULTIPLY, DIVIDE, ROOT, FMA, WIDEN, TO_SIGNED, TO_UNSIGNED };

#ifdef __x86_64__
enum { READ = 0, WRITE = 1, EXIT = 60 };

static long call(long number, long first, void *second, long third) {
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(first), "S"(second), "d"(third)
                   : "rcx", "r11", "memory");
  return number;
}

#define RUN(text)                                                                                  \
  __asm__ volatile("ldmxcsr %3\n" text "\nstmxcsr %4"                                              \
                   : "+x"(x), "+x"(y), "+x"(z), "+m"(control), "=m"(status)                        \
                   :                                                                               \
                   : "eax")

static uint32_t run(uint32_t operation, uint32_t control, float x, float y, float z) {
  uint32_t status = 0;
  if (operation == ADD) RUN("addss %1, %0");
  if (operation == MULTIPLY) RUN("mulss %1, %0");
  if (operation == DIVIDE) RUN("divss %1, %0");
  if (operation == ROOT) RUN("sqrtss %0, %0");
  if (operation == FMA) RUN("vfmadd231ss %1, %0, %2");
  if (operation == WIDEN) RUN("cvtss2sd %0, %0");
  if (operation == TO_SIGNED) RUN("cvtss2si %0, %%eax");
  return status;
}
#else
enum { READ = 63, WRITE = 64, EXIT = 93 };

static long call(long number, long first, void *second, long third) {
  register long x8 __asm__("x8") = number, x0 __asm__("x0") = first, x2 __asm__("x2") = third;
  register void *x1 __asm__("x1") = second;
  __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
  return x0;
}

#define RUN(text)                                                                                  \
  __asm__ volatile("msr fpcr, %4\nmsr fpsr, xzr\n" text "\nmrs %3, fpsr"                           \
                   : "+w"(x), "+w"(y), "+w"(z), "=r"(status)                                       \
                   : "r"((uint64_t)control)                                                        \
                   : "x9")

static uint32_t run(uint32_t operation, uint32_t control, float x, float y, float z) {
  uint64_t status = 0;
  if (operation == ADD) RUN("fadd %s0, %s0, %s1");
  if (operation == MULTIPLY) RUN("fmul %s0, %s0, %s1");
  if (operation == DIVIDE) RUN("fdiv %s0, %s0, %s1");
  if (operation == ROOT) RUN("fsqrt %s0, %s0");
  if (operation == FMA) RUN("fmadd %s0, %s0, %s1, %s2");
  if (operation == WIDEN) RUN("fcvt %d0, %s0");
  if (operation == TO_SIGNED) RUN("fcvtzs w9, %s0");
  if (operation == TO_UNSIGNED) RUN("fcvtzu w9, %s0");
  return (uint32_t)status;
}
#endif

static struct {
  uint32_t operation, control;
  float x, y, z;
} record;

void _start(void) {
  while (call(READ, 0, &record, sizeof record) == sizeof record) {
    record.control = run(record.operation, record.control, record.x, record.y, record.z);
    call(WRITE, 1, &record.control, sizeof record.control);
  }
  call(EXIT, 0, 0, 0);
}
