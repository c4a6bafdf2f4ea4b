// A CUDA runtime without a GPU. A launch calls mock_kernel, which a test may replace.
// $MOCK_GPU is the compute capability, and the call numbered $MOCK_FAIL fails.
#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

static struct { const void *function; const char *name; } kernels[128];
static int registered, calls, buffers;

static bool fails() { return getenv("MOCK_FAIL") && ++calls == atoi(getenv("MOCK_FAIL")); }
#define MAY_FAIL if (fails()) return cudaErrorUnknown

// By default only this instruction works: E5M2 is the top of an f16.
static void widen(const char *name, size_t rows, const uint32_t *x, uint32_t *out) {
  if (strcmp(name, "cvt_rn_f16x2_e5m2x2")) return;
  for (size_t row = 0; row < rows; row++) out[row] = (x[row] & 0xff) << 8 | x[row] >> 8 << 24;
}

extern "C" {
auto mock_kernel = widen;

void **__cudaRegisterFatBinary(void *) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void **) {}
void __cudaUnregisterFatBinary(void **) { if (buffers) fputs("leaked\n", stderr); }
void __cudaRegisterFunction(void **, const char *function, char *, const char *name, ...) {
  kernels[registered++] = {function, name};
}
// nvcc's stubs for <<< >>> name these.
void __cudaGetKernel() { abort(); }
void __cudaInitModule() { abort(); }
void __cudaLaunchKernel() { abort(); }
void __cudaPopCallConfiguration() { abort(); }

const char *cudaGetErrorString(cudaError_t) { return "mock error"; }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *device, int) {
  MAY_FAIL;
  strcpy(device->name, "Mock");
  device->major = atoi(getenv("MOCK_GPU")) / 10;
  device->minor = atoi(getenv("MOCK_GPU")) % 10;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **buffer, size_t bytes) {
  MAY_FAIL;
  buffers++;
  *buffer = malloc(bytes);
  return cudaSuccess;
}

cudaError_t cudaFree(void *buffer) {
  buffers--;
  free(buffer);
  MAY_FAIL;
  return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind) {
  MAY_FAIL;
  memcpy(to, from, bytes);
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() {
  MAY_FAIL;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *function, dim3 grid, dim3 block, void **arguments, size_t,
                             cudaStream_t) {
  MAY_FAIL;
  const size_t rows = *(size_t *)arguments[0], threads = size_t(grid.x) * block.x;
  for (const auto &kernel : kernels)
    if (kernel.function == function)
      mock_kernel(kernel.name, rows < threads ? rows : threads, *(uint32_t **)arguments[1],
                  *(uint32_t **)arguments[2]);
  return cudaSuccess;
}
}
