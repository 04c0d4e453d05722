/* The part of the CUDA driver's interface that visum uses, declared here so that no toolkit is
 * needed. tests/test_driver_abi.py holds it against the real cuda.h. */
#ifndef VISUM_CUDA_API_H
#define VISUM_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

typedef int cu_result;
typedef int cu_device;
typedef unsigned long long cu_pointer;
typedef unsigned long long cu_texture;
typedef struct CUctx_st *cu_context;
typedef struct CUstream_st *cu_stream;
typedef struct CUevent_st *cu_event;
typedef struct CUmod_st *cu_module;
typedef struct CUfunc_st *cu_function;
typedef struct CUmemPoolHandle_st *cu_pool;

/* Each is the driver's name with V before it. */
enum {
    VCUDA_SUCCESS = 0,
    VCUDA_ERROR_OUT_OF_MEMORY = 2,
    VCUDA_ERROR_NOT_INITIALIZED = 3,
    VCUDA_ERROR_DEINITIALIZED = 4,
    VCUDA_ERROR_STUB_LIBRARY = 34,
    VCUDA_ERROR_NO_DEVICE = 100,
    VCUDA_ERROR_JIT_COMPILER_NOT_FOUND = 221,
    VCUDA_ERROR_UNSUPPORTED_PTX_VERSION = 222,
    VCUDA_ERROR_JIT_COMPILATION_DISABLED = 223,
    VCUDA_ERROR_NOT_READY = 600,
    VCUDA_ERROR_SYSTEM_DRIVER_MISMATCH = 803,
    VCUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE = 804,
    VCUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED = 900,
    VCUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD = 908,

    VCU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT = 14,
    VCU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    VCU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT = 51,
    VCU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH = 70,
    VCU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT = 71,
    VCU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH = 72,
    VCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    VCU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    VCU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    VCU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED = 115,

    VCU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    VCU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    VCU_JIT_ERROR_LOG_BUFFER = 5,
    VCU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    VCU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6,
    VCU_STREAM_NON_BLOCKING = 1,
    VCU_STREAM_CAPTURE_MODE_RELAXED = 2,
    VCU_EVENT_DISABLE_TIMING = 2,
    VCU_MEMHOSTALLOC_PORTABLE = 1,
    VCU_MEMHOSTALLOC_DEVICEMAP = 2,
    VCU_MEM_ATTACH_GLOBAL = 1,
    VCU_MEM_ALLOCATION_TYPE_PINNED = 1,
    VCU_MEM_LOCATION_TYPE_DEVICE = 1,
    VCU_MEMPOOL_ATTR_RELEASE_THRESHOLD = 4,
    VCU_MEMORYTYPE_HOST = 1,
    VCU_MEMORYTYPE_DEVICE = 2,
    VCU_MEMORYTYPE_UNIFIED = 4,
    VCU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    VCU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    VCU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,

    VCU_RESOURCE_TYPE_PITCH2D = 3,
    VCU_AD_FORMAT_UNSIGNED_INT8 = 1,
    VCU_AD_FORMAT_UNSIGNED_INT16 = 2,
    VCU_AD_FORMAT_UNSIGNED_INT32 = 3,
    VCU_AD_FORMAT_SIGNED_INT8 = 8,
    VCU_AD_FORMAT_SIGNED_INT16 = 9,
    VCU_AD_FORMAT_SIGNED_INT32 = 10,
    VCU_AD_FORMAT_HALF = 16,
    VCU_AD_FORMAT_FLOAT = 32,
    VCU_TR_ADDRESS_MODE_WRAP = 0,
    VCU_TR_ADDRESS_MODE_CLAMP = 1,
    VCU_TR_ADDRESS_MODE_MIRROR = 2,
    VCU_TR_ADDRESS_MODE_BORDER = 3,
    VCU_TR_FILTER_MODE_LINEAR = 1,
    VCU_TRSF_READ_AS_INTEGER = 1,
    VCU_TRSF_NORMALIZED_COORDINATES = 2
};

typedef struct cu_copy_side {
    size_t x, y;
    int memory_type;
    const void *host;
    cu_pointer pointer;
    void *array;
    size_t pitch;
} cu_copy_side;

typedef struct cu_copy_2d {
    cu_copy_side src, dst;
    size_t row_bytes, height;
} cu_copy_2d;

typedef struct cu_pool_properties {
    int allocation_type, handle_types, location_type, location_id;
    uint64_t unused[9];
} cu_pool_properties;

/* The resource description, in its pitched 2D form. */
typedef struct cu_pitched_resource {
    int kind;
    cu_pointer pointer;
    int format;
    unsigned channels;
    size_t width, height, pitch;
    uint64_t unused[12];
} cu_pitched_resource;

typedef struct cu_sampling {
    int address_modes[3];
    int filter;
    unsigned flags;
    int unused[21];
} cu_sampling;

typedef struct cu_launch_attribute {
    int id, padding, value;
    uint64_t unused[7];
} cu_launch_attribute;

typedef struct cu_launch {
    unsigned grid_x, grid_y, grid_z, block_x, block_y, block_z, shared;
    cu_stream stream;
    const cu_launch_attribute *attributes;
    unsigned attribute_count;
} cu_launch;

/* X(name, suffix of the exported symbol, parameters). The suffix fixes the signature for good. None
 * is a per-thread form, so the stream handle 0 is always the legacy stream. */
// clang-format off
#define VISUM_CU_FUNCTIONS(X) \
    X(cuInit, , (unsigned flags)) \
    X(cuDriverGetVersion, , (int *version)) \
    X(cuGetErrorName, , (cu_result error, const char **name)) \
    X(cuDeviceGetCount, , (int *count)) \
    X(cuDeviceGet, , (cu_device *device, int ordinal)) \
    X(cuDeviceGetName, , (char *name, int size, cu_device device)) \
    X(cuDeviceTotalMem, _v2, (size_t *bytes, cu_device device)) \
    X(cuDeviceGetAttribute, , (int *value, int attribute, cu_device device)) \
    X(cuDevicePrimaryCtxRetain, , (cu_context *context, cu_device device)) \
    X(cuDevicePrimaryCtxRelease, _v2, (cu_device device)) \
    X(cuCtxGetCurrent, , (cu_context *context)) \
    X(cuCtxPushCurrent, _v2, (cu_context context)) \
    X(cuCtxPopCurrent, _v2, (cu_context *context)) \
    X(cuCtxGetDevice, , (cu_device *device)) \
    X(cuCtxSynchronize, , (void)) \
    X(cuThreadExchangeStreamCaptureMode, , (int *mode)) \
    X(cuStreamCreate, , (cu_stream *stream, unsigned flags)) \
    X(cuStreamDestroy, _v2, (cu_stream stream)) \
    X(cuStreamGetCtx, , (cu_stream stream, cu_context *context)) \
    X(cuStreamIsCapturing, , (cu_stream stream, int *status)) \
    X(cuStreamSynchronize, , (cu_stream stream)) \
    X(cuStreamWaitEvent, , (cu_stream stream, cu_event event, unsigned flags)) \
    X(cuEventCreate, , (cu_event *event, unsigned flags)) \
    X(cuEventDestroy, _v2, (cu_event event)) \
    X(cuEventRecord, , (cu_event event, cu_stream stream)) \
    X(cuEventQuery, , (cu_event event)) \
    X(cuEventSynchronize, , (cu_event event)) \
    X(cuEventElapsedTime, , (float *milliseconds, cu_event start, cu_event stop)) \
    X(cuMemAlloc, _v2, (cu_pointer *block, size_t size)) \
    X(cuMemAllocManaged, , (cu_pointer *block, size_t size, unsigned flags)) \
    X(cuMemFree, _v2, (cu_pointer block)) \
    X(cuMemHostAlloc, , (void **block, size_t size, unsigned flags)) \
    X(cuMemFreeHost, , (void *block)) \
    X(cuPointerGetAttributes, , (unsigned count, int *attributes, void **values, \
                                 cu_pointer address)) \
    X(cuMemPoolCreate, , (cu_pool *pool, const cu_pool_properties *properties)) \
    X(cuMemPoolSetAttribute, , (cu_pool pool, int attribute, void *value)) \
    X(cuMemPoolTrimTo, , (cu_pool pool, size_t keep)) \
    X(cuMemAllocFromPoolAsync, , (cu_pointer *block, size_t size, cu_pool pool, cu_stream stream)) \
    X(cuMemFreeAsync, , (cu_pointer block, cu_stream stream)) \
    X(cuMemcpyAsync, , (cu_pointer dst, cu_pointer src, size_t size, cu_stream stream)) \
    X(cuMemcpy2DAsync, _v2, (const cu_copy_2d *copy, cu_stream stream)) \
    X(cuMemsetD8Async, , (cu_pointer dst, unsigned char value, size_t size, cu_stream stream)) \
    X(cuModuleLoadDataEx, , (cu_module *module, const void *image, unsigned option_count, \
                             int *options, void **values)) \
    X(cuModuleUnload, , (cu_module module)) \
    X(cuModuleGetFunction, , (cu_function *function, cu_module module, const char *name)) \
    X(cuFuncGetAttribute, , (int *value, int attribute, cu_function function)) \
    X(cuFuncSetAttribute, , (cu_function function, int attribute, int value)) \
    X(cuLaunchKernel, , (cu_function function, unsigned grid_x, unsigned grid_y, unsigned grid_z, \
                         unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, \
                         cu_stream stream, void **parameters, void **extra)) \
    X(cuTexObjectCreate, , (cu_texture *texture, const cu_pitched_resource *resource, \
                            const cu_sampling *sampling, const void *view)) \
    X(cuTexObjectDestroy, , (cu_texture texture))

/* Drivers before CUDA 12 lack these. */
#define VISUM_CU_OPTIONAL_FUNCTIONS(X) \
    X(cuCtxGetId, , (cu_context context, unsigned long long *id)) \
    X(cuLaunchKernelEx, , (const cu_launch *launch, cu_function function, void **parameters, \
                           void **extra))
// clang-format on

#endif
