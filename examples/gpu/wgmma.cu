// Hopper's FP8 `wgmma` as a backend for `dot.accumulate`. It needs an H100 or an H200.

#include <cstdint>
#include <cstring>

#include "fpconform.h"

constexpr int GROUP = 32, WARPGROUP = 128;

// Fills a matrix in shared memory with copies of one row, and returns its descriptor. The matrix is
// stored in tiles of 8 rows by 16 bytes, and two tiles side by side make up K.
template <int SIZE> __device__ uint64_t fill(uint8_t (&matrix)[SIZE], const uint8_t *row) {
  for (int i = threadIdx.x; i < SIZE; i += WARPGROUP) matrix[i] = row[i / 128 % 2 * 16 + i % 16];
  const uint64_t address = __cvta_generic_to_shared(matrix), along_k = 128, along_rows = 256;
  return address >> 4 | along_k >> 4 << 16 | along_rows >> 4 << 32;
}

#define WGMMA(TYPES, RESULTS)                                                                     \
  asm volatile("wgmma.fence.sync.aligned;\n"                                                      \
               "wgmma.mma_async.sync.aligned.m64n8k32." TYPES " " RESULTS ", %4, %5, 1, 1, 1;\n"  \
               "wgmma.commit_group.sync.aligned;\n"                                               \
               "wgmma.wait_group.sync.aligned 0;"                                                 \
               : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                   \
               : "l"(a), "l"(b)                                                                   \
               : "memory")

#define WGMMA_INTO(DST, RESULTS)                                                                  \
  if (x_is_e5m2 && y_is_e5m2) WGMMA(DST ".e5m2.e5m2", RESULTS);                                   \
  else if (x_is_e5m2) WGMMA(DST ".e5m2.e4m3", RESULTS);                                           \
  else if (y_is_e5m2) WGMMA(DST ".e4m3.e5m2", RESULTS);                                           \
  else WGMMA(DST ".e4m3.e4m3", RESULTS)

// A block computes one row of the table in all 64 x 8 places, and keeps the first. `sums` holds the
// addends, and then the results.
template <typename Bits>
__global__ void step(const uint8_t *x, const uint8_t *y, bool x_is_e5m2, bool y_is_e5m2,
                     Bits *sums) {
  __shared__ __align__(128) uint8_t left[64 * GROUP], right[8 * GROUP];
  const size_t row = blockIdx.x;
  const uint64_t a = fill(left, x + row * GROUP), b = fill(right, y + row * GROUP);
  const uint32_t addend = sums[row];
  uint32_t d[4] = {addend, addend, addend, addend};
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if constexpr (sizeof(Bits) == 4) {
    WGMMA_INTO("f32", "{%0, %1, %2, %3}");
  } else {
    WGMMA_INTO("f16", "{%0, %1}");
  }
  if (threadIdx.x == 0) sums[row] = static_cast<Bits>(d[0]);
}

template <typename T> static T *upload(const void *data, size_t count) {
  T *copy = nullptr;
  cudaMalloc(&copy, count * sizeof(T));
  cudaMemcpy(copy, data, count * sizeof(T), cudaMemcpyHostToDevice);
  return copy;
}

static bool is(const char *name, const char *wanted) { return !std::strcmp(name, wanted); }

static bool is_fp8(const char *name) { return is(name, "f8E4M3FN") || is(name, "f8E5M2"); }

template <typename Bits>
static int run(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  uint8_t *x = upload<uint8_t>(in->x, in->count * GROUP);
  uint8_t *y = upload<uint8_t>(fpconform_operand(in, "y"), in->count * GROUP);
  Bits *sums = upload<Bits>(fpconform_operand(in, "addend"), in->count);
  step<<<in->count, WARPGROUP>>>(x, y, is(c->src, "f8E5M2"), is(c->src2, "f8E5M2"), sums);
  cudaMemcpy(out, sums, in->count * sizeof(Bits), cudaMemcpyDeviceToHost);
  cudaFree(x);
  cudaFree(y);
  cudaFree(sums);
  return cudaGetLastError() == cudaSuccess ? 0 : -1;
}

int fpconform_backend(const fpconform_case *c, const fpconform_inputs *in, void *out) {
  if (!is(c->op, "dot.accumulate") || in->x_per_row != GROUP || !is_fp8(c->src) || !is_fp8(c->src2))
    return FPCONFORM_UNSUPPORTED;
  // The instruction has one rounding for each result format.
  if (is(c->dst, "f32") && is(c->rounding, "toward_zero")) return run<uint32_t>(c, in, out);
  if (is(c->dst, "f16") && is(c->rounding, "nearest_even")) return run<uint16_t>(c, in, out);
  return FPCONFORM_UNSUPPORTED;
}
