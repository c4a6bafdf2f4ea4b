#!/bin/sh
# f16 to f8E5M2, which is the top byte of an f16.
while read -r _ id _; do
  if [ "$id" != truncf-f16-f8E5M2-ocp-nearest_even ]; then
    echo unsupported
    continue
  fi
  echo ok
  while read -r x && [ "$x" != end ]; do
    sign=$((0x$x >> 8 & 0x80)) magnitude=$((0x$x & 0x7fff))
    code=$((magnitude > 0x7c00 ? 0x7e : (magnitude + 0x7f + (magnitude >> 8 & 1)) >> 8))
    printf '%x\n' $((sign | code))
  done
  echo end
done
