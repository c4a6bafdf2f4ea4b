/* The part of HIP's runtime interface that the device backend uses. */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { hipSuccess, hipErrorInvalidValue } hipError_t;
typedef enum { hipMemcpyHostToDevice = 1, hipMemcpyDeviceToHost } hipMemcpyKind;
typedef struct MockModule *hipModule_t;
typedef struct MockFunction *hipFunction_t;
typedef struct MockStream *hipStream_t;
typedef struct {
  char name[256], gcnArchName[256];
  int warpSize, asicRevision;
} hipDeviceProp_t;

const char *hipGetErrorString(hipError_t status);
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device);
hipError_t hipModuleLoad(hipModule_t *module, const char *path);
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name);
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                 unsigned grid_z, unsigned block_x, unsigned block_y,
                                 unsigned block_z, unsigned shared_bytes, hipStream_t stream,
                                 void **arguments, void **extra);
hipError_t hipDeviceSynchronize(void);
hipError_t hipMalloc(void **memory, size_t bytes);
hipError_t hipFree(void *memory);
hipError_t hipMemcpy(void *to, const void *from, size_t bytes, hipMemcpyKind kind);

#ifdef __cplusplus
}
#endif
