/* Reads a gzip file (RFC 1951 and 1952), so that the harness needs no library on any target. */
#include "hosted.h"

#include <string.h>

enum { LONGEST_CODE = 15, LITERALS = 288, DISTANCES = 32, END_OF_BLOCK = 256 };

typedef struct {
  FILE *file;
  unsigned byte, bits_left;
  unsigned char *out;
  size_t done, size;
  int damaged;
} stream;

/* A canonical Huffman code: how many words it has of each length, and their symbols in order. */
typedef struct {
  unsigned counts[LONGEST_CODE + 1], symbols[LITERALS];
} code;

static unsigned read_bits(stream *s, unsigned count) {
  unsigned value = 0;
  for (unsigned place = 0; place < count; place++, s->bits_left--, s->byte >>= 1) {
    if (!s->bits_left) {
      const int next = fgetc(s->file);
      s->damaged |= next == EOF;
      s->byte = (unsigned)next;
      s->bits_left = 8;
    }
    value |= (s->byte & 1) << place;
  }
  return value;
}

static void make_code(code *c, const unsigned char *lengths, unsigned count) {
  unsigned words = 0;
  for (unsigned length = 1; length <= LONGEST_CODE; length++) {
    const unsigned shorter = words;
    for (unsigned symbol = 0; symbol < count; symbol++)
      if (lengths[symbol] == length) c->symbols[words++] = symbol;
    c->counts[length] = words - shorter;
  }
}

static unsigned read_symbol(stream *s, const code *c) {
  unsigned rank = 0, shorter = 0; /* The rank is among the words that are at least this long. */
  for (unsigned length = 1; length <= LONGEST_CODE; length++) {
    rank = rank << 1 | read_bits(s, 1);
    if (rank < c->counts[length]) return c->symbols[shorter + rank];
    rank -= c->counts[length];
    shorter += c->counts[length];
  }
  s->damaged = 1;
  return 0;
}

/* A match's length or distance, less the least one (RFC 1951, 3.2.5). The symbols come in groups of
 * `group`. The first two groups have no extra bits, and each later one has one more than the last. */
static size_t read_number(stream *s, unsigned symbol, unsigned group) {
  if (symbol < 2 * group) return symbol;
  const unsigned extra = symbol / group - 1;
  return ((size_t)(group + symbol % group) << extra) + read_bits(s, extra);
}

static void put(stream *s, unsigned byte) {
  s->damaged |= s->done == s->size;
  if (!s->damaged) s->out[s->done++] = (unsigned char)byte;
}

static void read_stored(stream *s) {
  s->bits_left = 0;
  unsigned length = read_bits(s, 16);
  s->damaged |= (length ^ read_bits(s, 16)) != 0xffff;
  while (length--) put(s, read_bits(s, 8));
}

static void fixed_codes(code *literals, code *distances) {
  unsigned char lengths[LITERALS];
  memset(lengths, 8, LITERALS);
  memset(lengths + 144, 9, 112);
  memset(lengths + 256, 7, 24);
  make_code(literals, lengths, LITERALS);
  memset(lengths, 5, DISTANCES);
  make_code(distances, lengths, DISTANCES);
}

static void read_codes(stream *s, code *literals, code *distances) {
  static const unsigned char order[] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                        11, 4,  12, 3, 13, 2, 14, 1, 15};
  const unsigned literal_count = 257 + read_bits(s, 5), distance_count = 1 + read_bits(s, 5);
  const unsigned order_count = 4 + read_bits(s, 4), count = literal_count + distance_count;
  unsigned char lengths[LITERALS + DISTANCES] = {0};
  for (unsigned i = 0; i < order_count; i++) lengths[order[i]] = (unsigned char)read_bits(s, 3);
  code of_lengths;
  make_code(&of_lengths, lengths, sizeof order);

  for (unsigned done = 0; done < count && !s->damaged;) {
    const unsigned symbol = read_symbol(s, &of_lengths);
    unsigned length = symbol < 16 ? symbol : 0, times = 1;
    if (symbol == 16 && done) length = lengths[done - 1];
    if (symbol == 16) times = 3 + read_bits(s, 2);
    if (symbol == 17) times = 3 + read_bits(s, 3);
    if (symbol == 18) times = 11 + read_bits(s, 7);
    while (times-- && done < count) lengths[done++] = (unsigned char)length;
  }
  make_code(literals, lengths, literal_count);
  make_code(distances, lengths + literal_count, distance_count);
}

static void read_coded(stream *s, int has_fixed_codes) {
  code literals, distances;
  if (has_fixed_codes) fixed_codes(&literals, &distances);
  else read_codes(s, &literals, &distances);
  for (unsigned symbol; !s->damaged && (symbol = read_symbol(s, &literals)) != END_OF_BLOCK;) {
    if (symbol < END_OF_BLOCK) {
      put(s, symbol);
      continue;
    }
    size_t length = symbol == 285 ? 258 : 3 + read_number(s, symbol - 257, 4);
    const size_t distance = 1 + read_number(s, read_symbol(s, &distances), 2);
    s->damaged |= distance > s->done || length > s->size - s->done;
    for (; length && !s->damaged; length--, s->done++) s->out[s->done] = s->out[s->done - distance];
  }
}

int fpconform_read_gzip(FILE *file, unsigned char *out, size_t size) {
  stream s = {file, 0, 0, out, 0, size, 0};
  unsigned char header[10], trailer[8];
  if (fread(header, 1, sizeof header, file) != sizeof header || memcmp(header, "\x1f\x8b\x08", 4))
    return 0;
  for (unsigned is_last = 0; !is_last && !s.damaged;) {
    is_last = read_bits(&s, 1);
    const unsigned kind = read_bits(&s, 2);
    if (kind == 0) read_stored(&s);
    else if (kind == 3) s.damaged = 1;
    else read_coded(&s, kind == 1);
  }
  /* The trailer's checksum is not needed, since the tables have their own. */
  return !s.damaged && s.done == size && fread(trailer, 1, sizeof trailer, file) == sizeof trailer &&
         fgetc(file) == EOF;
}
