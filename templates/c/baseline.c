/* Compares an outcome with the baseline that `fpconform generate --baseline FILE` was given. */
#include "harness.h"

int fpconform_lost_shapes(const fpconform_test *test, const fpconform_table *loaded, void *memory) {
  for (size_t i = 0; i < test->answered_count; i++)
    if (fpconform_declined_call(loaded, memory, test->answered_calls[i])) return 1;
  return 0;
}

/* Whether `first` and `second`, joined, start with `start`. */
static int starts_with(const char *first, const char *second, const char *start) {
  for (; *start; start++)
    if (*start != (*first ? *first++ : *second++)) return 0;
  return 1;
}

/* The signatures are those that `fpconform check` records for the same backend as a library. */
static int is_known_error(const fpconform_known *known, fpconform_status status, int returned) {
  if (!known->error) return 0;
  if (status == FPCONFORM_SPARE_BITS) return starts_with("set spare bits", "", known->error);
  if (returned == FPCONFORM_UNSUPPORTED)
    return starts_with(FPCONFORM_TEXT_LATE_DECLINE, "", known->error);
  return starts_with("returned the error code ", fpconform_signed(returned), known->error);
}

static int is_newly_tested(const fpconform_test *test, const fpconform_known *known,
                           const fpconform_outcome *outcome) {
  if (known) return outcome->wrong_end > known->rows;
  return outcome->wrong_start >= fpconform_first_edition(&test->table) && test->was_supported;
}

fpconform_verdict fpconform_apply(const fpconform_test *test, const fpconform_known *known,
                                  fpconform_status status, const fpconform_outcome *outcome) {
  if (status == FPCONFORM_FAILED && is_newly_tested(test, known, outcome))
    return FPCONFORM_NEWLY_TESTED;
  if (!known) return FPCONFORM_NO_ENTRY;
  const int same = outcome->wrong == known->wrong && outcome->digest == known->digest;
  const int same_elements = !known->unjudged || known->unjudged == outcome->unjudged_digest;
  const fpconform_verdict if_same = same_elements ? FPCONFORM_KNOWN : FPCONFORM_OTHER_ELEMENTS;
  switch (status) {
  case FPCONFORM_PASSED:
    return FPCONFORM_FIXED;
  case FPCONFORM_FAILED:
    return same && !known->error ? if_same : FPCONFORM_CHANGED;
  case FPCONFORM_BAD_RETURN:
  case FPCONFORM_SPARE_BITS:
    if (!is_known_error(known, status, outcome->returned)) return FPCONFORM_CHANGED;
    return same ? if_same : FPCONFORM_OTHER_ANSWERS;
  default: /* An overrun is never accepted: it may have damaged what later cases rely on. */
    return FPCONFORM_NO_ENTRY;
  }
}
