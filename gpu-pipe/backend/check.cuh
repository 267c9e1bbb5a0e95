#pragma once

#include "common/base/error.h"

/* Leaves the calling function with -EIO and a message if the CUDA call fails. */
#define CUDA_TRY(call)                                                                   \
    do {                                                                                 \
        cudaError_t cuda_status = (call);                                                \
        if (cuda_status != cudaSuccess)                                                  \
            return FAIL(EIO, "CUDA: %s, in %s", cudaGetErrorString(cuda_status), #call); \
    } while (0)
