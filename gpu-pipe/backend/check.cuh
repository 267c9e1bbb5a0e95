#pragma once

#include "common/base/error.h"

/* Leaves the calling function with -EIO and a message if the CUDA call fails. */
#define CUDA_TRY(call)                                                                   \
    do {                                                                                 \
        cudaError_t cuda_status = (call);                                                \
        if (cuda_status != cudaSuccess)                                                  \
            return FAIL(EIO, "CUDA: %s, in %s", cudaGetErrorString(cuda_status), #call); \
    } while (0)

/* Makes a copy on the current GPU, for cudaFree(). */
template <typename T> static int cuda_upload(const T **device, const T *host, size_t bytes)
{
    CUDA_TRY(cudaMalloc((void **)device, bytes));
    CUDA_TRY(cudaMemcpy((void *)*device, host, bytes, cudaMemcpyHostToDevice));
    CUDA_TRY(cudaStreamSynchronize(0)); /* a copy from pageable memory may return before it has arrived */
    return 0;
}
