/* Loads columns from their files. Once inflated, a file has the first byte of every row, then the
 * second and so on, each as its difference from the byte before it. Values are little-endian. */
#include "hosted.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *fpconform_data_folder = "data";

static void unpack(const unsigned char *differences, const fpconform_column *column,
                   unsigned char *values) {
  const uint16_t one = 1;
  const size_t value_size = fpconform_value_size(column), row_size = column->per_row * value_size;
  const int is_little_endian = *(const unsigned char *)&one;
  const size_t reversal = is_little_endian ? 0 : value_size - 1; /* Of each value's bytes. */
  unsigned char byte = 0;
  for (size_t place = 0; place < row_size; place++)
    for (size_t row = 0; row < column->rows; row++) {
      byte = (unsigned char)(byte + *differences++);
      values[row * row_size + (place ^ reversal)] = byte;
    }
}

/* Returns what is wrong, or NULL. */
static const char *load_column(fpconform_column *column, const char *folder) {
  const size_t size = column->rows * column->per_row * fpconform_value_size(column);
  char path[FILENAME_MAX];
  if (snprintf(path, sizeof path, "%s/%s", folder, column->file) >= (int)sizeof path)
    return "the path is too long";
  FILE *file = fopen(path, "rb");
  if (!file) return strerror(errno);

  unsigned char *values = malloc(size), *differences = malloc(size);
  const int has_memory = values && differences;
  const int whole = has_memory && fpconform_read_gzip(file, differences, size);
  if (whole) unpack(differences, column, values);
  fclose(file);
  free(differences);
  column->values = values;
  if (!has_memory) return "out of memory";
  if (!whole) return "damaged; generate the suite again";
  return fpconform_is_intact(column) ? NULL : "wrong checksum; generate the suite again";
}

const fpconform_table *fpconform_load(const fpconform_table *table) {
  static fpconform_table loaded;
  for (int i = 0; i < FPCONFORM_COLUMNS; i++) free((void *)loaded.columns[i].values);
  loaded = *table;
  for (int i = 0; i < FPCONFORM_COLUMNS; i++) {
    fpconform_column *column = &loaded.columns[i];
    const char *problem = column->rows ? load_column(column, fpconform_data_folder) : NULL;
    if (problem) {
      printf("ERROR %s: %s/%s: %s\n", table->names.id, fpconform_data_folder, column->file, problem);
      return NULL;
    }
  }
  return &loaded;
}
