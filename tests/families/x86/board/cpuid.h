/* Bochs runs AVX10.2 when asked to, but has no model whose CPUID says so. This adds those leaves. */
#include_next <cpuid.h>

#ifdef AVX10_VERSION
static int with_avx10(unsigned leaf, unsigned subleaf, unsigned *eax, unsigned *ebx, unsigned *ecx,
                      unsigned *edx) {
  if (leaf == 0x24 && subleaf == 0) {
    *ebx = 0x70000 | AVX10_VERSION;
    return 1;
  }
  const int exists = __get_cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
  if (exists && leaf == 7 && subleaf == 1) *edx |= 1u << 19;
  return exists;
}
#define __get_cpuid_count with_avx10
#endif
