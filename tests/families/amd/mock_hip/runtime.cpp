// A HIP runtime that runs the real kernels on the CPU, with each conversion builtin handed to
// `mock_convert`. Its "code objects" are the kernels' assembly.
//   $MOCK_GPU   the chip, $MOCK_WAVE its lanes, $MOCK_A0 set for its first stepping
//   $MOCK_FAIL  the number of the one HIP call that fails
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hip/hip_runtime_api.h"

extern "C" {
unsigned mock_row, mock_mode;

// Unless a test replaces it: bf8 to f32, which is the top byte of an f16.
void (*mock_convert)(const char *, const void **, const size_t *, size_t, void *) =
    [](const char *, const void **arguments, const size_t *, size_t, void *result) {
      const unsigned short bits = ((const unsigned char *)arguments[0])[*(int *)arguments[1]] << 8;
      *(float *)result = (float)__builtin_bit_cast(_Float16, bits);
    };
}

struct Result {
  unsigned words[32];
};

template <class... Arguments> static Result convert(const char *name, const Arguments &...each) {
  const void *arguments[] = {&each...};
  const size_t sizes[] = {sizeof each...};
  Result result = {};
  mock_convert(name, arguments, sizes, sizeof...(each), &result);
  return result;
}

#define __builtin_amdgcn_workgroup_id_x() (mock_row / block_size)
#define __builtin_amdgcn_workitem_id_x() (mock_row % block_size)
#define __builtin_amdgcn_s_setreg(field, value) (mock_mode = (value) << ((field) >> 6))
static unsigned block_size;
#include "builtins.h" // Written by the test: a macro for each conversion builtin.
#include "amdgpu_kernels.hip"

static int calls, buffers;
static char assembly[1 << 22];

static hipError_t status(bool valid = true) {
  const char *failing = getenv("MOCK_FAIL");
  return valid && ++calls != (failing ? atoi(failing) : 0) ? hipSuccess : hipErrorInvalidValue;
}

__attribute__((destructor)) static void report_leaks() {
  if (buffers) fprintf(stderr, "leaked %d buffers\n", buffers);
}

const char *hipGetErrorString(hipError_t) { return "mock error"; }

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int) {
  strcpy(properties->name, "Mock");
  sprintf(properties->gcnArchName, "%s:sramecc+:xnack-", getenv("MOCK_GPU"));
  properties->warpSize = getenv("MOCK_WAVE") ? atoi(getenv("MOCK_WAVE")) : 32;
  properties->asicRevision = !getenv("MOCK_A0");
  return status();
}

hipError_t hipModuleLoad(hipModule_t *module, const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) return status(false);
  assembly[fread(assembly, 1, sizeof assembly - 1, file)] = 0;
  fclose(file);
  *module = (hipModule_t)assembly;
  return status(strstr(assembly, getenv("MOCK_GPU")));
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  Dl_info self;
  dladdr(&mock_row, &self);
  *function = (hipFunction_t)dlsym(dlopen(self.dli_fname, RTLD_NOW), name);
  return status(*function && strstr((char *)module, name));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned, unsigned,
                                 unsigned block_x, unsigned, unsigned, unsigned, hipStream_t,
                                 void **arguments, void **) {
  block_size = block_x;
  for (mock_row = 0; mock_row < grid_x * block_x; mock_row++)
    ((void (*)(Operands, u32 *))function)(*(Operands *)arguments[0], *(u32 **)arguments[1]);
  return status();
}

hipError_t hipDeviceSynchronize() { return status(); }

// Each buffer lies between its size and a guard word.
static const unsigned guard = 0xa5a5a5a5;

hipError_t hipMalloc(void **memory, size_t bytes) {
  if (status()) return hipErrorInvalidValue;
  size_t *block = (size_t *)malloc(sizeof bytes + bytes + sizeof guard);
  *block = bytes;
  *memory = block + 1;
  memcpy((char *)*memory + bytes, &guard, sizeof guard);
  buffers++;
  return hipSuccess;
}

hipError_t hipFree(void *memory) {
  size_t *block = (size_t *)memory - 1;
  const bool intact = !memcmp((char *)memory + *block, &guard, sizeof guard);
  free(block);
  buffers--;
  return status(intact);
}

hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind) {
  const size_t size = ((const size_t *)(kind == hipMemcpyHostToDevice ? to : from))[-1];
  if (bytes == size) memcpy(to, from, bytes);
  return status(bytes == size);
}
