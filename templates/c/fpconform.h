/* What a backend implements. The structs grow only at the end: struct_size tells how far. */
#ifndef FPCONFORM_H
#define FPCONFORM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FPCONFORM_UNSUPPORTED 1

/* Absent strings are "", and an absent index is 0. */
typedef struct {
  size_t struct_size;
  const char *id, *op, *src, *dst, *profile, *rounding, *scale_format;
  int index;
  int saturates; /* Whether finite overflow gives the largest value under the case's profile. */
  const char *src2; /* The format of a second operand that has its own. */
  const char *const *settings; /* Names and values in turn, then NULL: see fpconform_setting. */
} fpconform_case;

/* Operands and results are raw bits in the smallest unsigned type, with spare bits zero.
 * Packed operations take and return uint32_t words. Absent operands are NULL.
 * In a call on matrices, x has count rows of x_per_row values, and the first result has out_per_row
 * columns. */
typedef struct {
  size_t struct_size, count /* rows */, x_per_row, out_per_row;
  const void *x, *scale, *seed, *old, *tensor_scale;
  size_t operand_count; /* Every operand again, by name: see fpconform_operand. */
  const char *const *operand_names;
  const void *const *operands;
  size_t result_count; /* Every result by name: see fpconform_result. The first is `out`. */
  const char *const *result_names;
  void *const *results;
} fpconform_inputs;

static inline size_t fpconform_find_name(const char *const *names, size_t count, const char *name) {
  for (size_t i = 0; i < count; i++) {
    const char *wanted = name, *found = names[i];
    while (*wanted && *wanted == *found) wanted++, found++;
    if (*wanted == *found) return i;
  }
  return count;
}

/* A switch of the case's profile as a profile file spells it, such as "saturate", "true" or "14".
 * NULL if it has no value. */
static inline const char *fpconform_setting(const fpconform_case *c, const char *name) {
  if (c->struct_size <= offsetof(fpconform_case, settings)) return NULL;
  for (const char *const *pair = c->settings; *pair; pair += 2)
    if (fpconform_find_name(pair, 1, name) == 0) return pair[1];
  return NULL;
}

/* The operand of this name, or NULL. One that has no field above is found only in this way. */
static inline const void *fpconform_operand(const fpconform_inputs *in, const char *name) {
  if (in->struct_size <= offsetof(fpconform_inputs, operands)) return NULL;
  const size_t i = fpconform_find_name(in->operand_names, in->operand_count, name);
  return i < in->operand_count ? in->operands[i] : NULL;
}

/* Where to write the result of this name, or NULL. It is for operations that have several. */
static inline void *fpconform_result(const fpconform_inputs *in, const char *name) {
  if (in->struct_size <= offsetof(fpconform_inputs, results)) return NULL;
  const size_t i = fpconform_find_name(in->result_names, in->result_count, name);
  return i < in->result_count ? in->results[i] : NULL;
}

/* Writes the first result to out: for rows, count * out_per_row values. Calls hold whole waves, and
 * are never concurrent. Returns 0 when done, FPCONFORM_UNSUPPORTED to decline the case or a shape
 * of its matrices, and anything else for an error. */
int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out);

#ifdef __cplusplus
}
#endif

#endif
