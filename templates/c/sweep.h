/* Sweeps: every input of a narrowing, against its step table. As freestanding as compare.h.
 *
 * A step table is an fpconform_table with one row for each run of inputs that have one answer.
 * FPCONFORM_X is the step's last input; its first follows the step before, or is 0 at a new scale.
 * FPCONFORM_SCALE_CODE is the scale as an E8M0 code, and 0 for a case without one. */
#ifndef FPCONFORM_SWEEP_H
#define FPCONFORM_SWEEP_H

#include "compare.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The rows of each call. */
#if !defined(FPCONFORM_SWEEP_ROWS) && defined(FPCONFORM_FIRMWARE)
#define FPCONFORM_SWEEP_ROWS 2048
#elif !defined(FPCONFORM_SWEEP_ROWS)
#define FPCONFORM_SWEEP_ROWS 16384
#endif
#if FPCONFORM_SWEEP_ROWS < 1 || 65536 % FPCONFORM_SWEEP_ROWS
#error FPCONFORM_SWEEP_ROWS must be a power of two, up to 65536
#endif

typedef struct {
  union {
    uint8_t u8[FPCONFORM_SWEEP_ROWS];
    uint16_t u16[FPCONFORM_SWEEP_ROWS];
    uint32_t u32[FPCONFORM_SWEEP_ROWS];
  } x, scale;
  unsigned char out[FPCONFORM_GUARD_BYTES + FPCONFORM_SWEEP_ROWS + FPCONFORM_GUARD_BYTES];
} fpconform_sweep_memory;

typedef void fpconform_progress_function(void *context, uint64_t done, uint64_t total);

static inline int fpconform_is_step_table(const fpconform_table *table) {
  return table->columns[FPCONFORM_SCALE_CODE].rows != 0;
}

/* Runs every input at each of the table's scales, and reports every failure. `progress`, unless it
 * is NULL, is told the number of inputs after each call. */
fpconform_status fpconform_sweep(const fpconform_table *steps, fpconform_backend_function *backend,
                                 fpconform_sweep_memory *memory, fpconform_report_function *report,
                                 fpconform_progress_function *progress, void *context,
                                 fpconform_outcome *outcome);

#ifdef __cplusplus
}
#endif

#endif
