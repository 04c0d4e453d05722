/* Memory that comes from the driver. */
#ifndef VISUM_CUDA_MEMORY_H
#define VISUM_CUDA_MEMORY_H

#include "cuda/context.h"

visum_allocator visum_cuda_allocator(visum_memory memory, int device);

/* These need a current context. */

visum_status visum_cuda_allocate(void **block, visum_memory memory, size_t size);
visum_status visum_cuda_release(void *block, visum_memory memory);

/* Device memory in stream order; under capture it belongs to the graph. A GPU without pools gets
 * plain blocks instead, whose release waits for the stream. */
visum_status visum_cuda_allocate_ordered(void **block, const visum_context *context,
                                         cu_stream stream, size_t size);
visum_status visum_cuda_release_ordered(void *block, const visum_context *context,
                                        cu_stream stream);

#endif
