#include "gpu-pipe/backend/device.h"

#include "common/base/error.h"
#include "gpu-pipe/backend/cuda.h"

#include <stdlib.h>

#if !HAVE_CUDA
int gpu_select(struct gpu_device *device, int index)
{
    *device = (struct gpu_device){.index = index};
    return FAIL(ENODEV, "this build has no CUDA: nvcc was not found or was switched off");
}
#endif

int gpu_choose_backend(enum backend *backend, struct gpu_device *device, int index)
{
    if (*backend == BACKEND_CPU)
        return 0;
    int status = gpu_select(device, index);
    if (status && *backend == BACKEND_CUDA)
        return FAIL(-status, "--backend cuda: %s", error_message());
    *backend = status ? BACKEND_CPU : BACKEND_CUDA;
    return 0;
}

void *backend_alloc(enum backend backend, size_t bytes)
{
    void *memory = NULL;
    if (backend != BACKEND_CUDA && posix_memalign(&memory, CACHE_LINE_BYTES, bytes))
        error_set("no room for %zu bytes of events", bytes);
    return HAVE_CUDA && backend == BACKEND_CUDA && cuda_alloc(&memory, bytes) ? NULL : memory;
}

void backend_free(enum backend backend, void *memory)
{
    if (backend != BACKEND_CUDA)
        free(memory);
    else if (HAVE_CUDA)
        cuda_free(memory);
}
