"""The harness reads what any zlib writes, and refuses damage without a memory error."""

import zlib

import numpy as np
import pytest

from support import run, tool
from support.c import STRICT, generate, sanitizers

READER = r"""
#include <stdlib.h>
#include "hosted.h"

int main(int count, char **words) {
  const size_t size = (size_t)atol(words[1]);
  unsigned char *out = malloc(size);
  for (int i = 2; i < count; i++) {
    FILE *file = fopen(words[i], "rb");
    const int whole = fpconform_read_gzip(file, out, size);
    for (size_t place = 0; whole && place < size; place++) printf("%02x", out[place]);
    puts(whole ? "" : "damaged");
    fclose(file);
  }
  free(out);
  return 0;
}
"""
RANDOM = np.random.default_rng(0)
NOISE = RANDOM.geometric(0.1, 30_000).astype(np.uint8).tobytes()
CONTENT = NOISE + b"".join(NOISE[start : start + start % 300] for start in range(0, 30_000, 101))


def packed(content, level=6, strategy=zlib.Z_DEFAULT_STRATEGY):
    packer = zlib.compressobj(level, wbits=31, strategy=strategy)
    return packer.compress(content) + packer.flush()


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    suite = generate(tmp_path_factory.mktemp("gzip"), "--op=extf", "--src=e2m1", "--dst=f16")
    (suite / "reader.c").write_text(READER)
    flags = f"{STRICT} {sanitizers()}".split()
    run(tool("cc"), *flags, "reader.c", "gzip.c", "-o", "reader", cwd=suite)

    def read(size, files):
        for number, content in enumerate(files):
            (suite / str(number)).write_bytes(content)
        return run(suite / "reader", size, *range(len(files)), cwd=suite).stdout.split()

    return read


def test_every_kind_of_block(read):
    strategies = (zlib.Z_DEFAULT_STRATEGY, zlib.Z_FIXED, zlib.Z_RLE, zlib.Z_HUFFMAN_ONLY)
    content = CONTENT + bytes(1000)
    files = [packed(content, level, each) for level in (0, 1, 9) for each in strategies]
    assert read(len(content), files) == [content.hex()] * len(files)


def test_another_length_is_damage(read):
    whole = packed(CONTENT)
    files = [packed(CONTENT[1:]), packed(CONTENT + b"x"), whole[:-1], whole + b"x", whole[:99], b""]
    assert read(len(CONTENT), files) == ["damaged"] * len(files)


def test_no_flipped_bit_takes_it_out_of_bounds(read):
    content = NOISE[:200] * 3
    whole = int.from_bytes(packed(content), "little")
    size = len(packed(content))
    files = [(whole ^ 1 << bit).to_bytes(size, "little") for bit in range(8 * size)]
    answers = read(len(content), files)
    assert len(answers) == len(files)
    assert "damaged" in answers
