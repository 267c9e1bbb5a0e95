#include "gpu-pipe/backend/check.cuh"
#include "gpu-pipe/lanes/lanes.h"
#include "tests/gpu-pipe/inverses.h"

enum { THREADS = 256 };

/* A thread has one mantissa. */
static __global__ void try_inverses(unsigned *count)
{
    float mantissa = 1 + (blockIdx.x * THREADS + threadIdx.x) * 0x1p-23F;
    for (float x = mantissa * 0x1p-125F; x < 0x1p125F; x *= 2)
        if (exact_inverse(x) != 1 / x || exact_inverse(-x) != -1 / x)
            atomicAdd(count, 1);
}

int count_inexact_inverses(unsigned *count)
{
    unsigned *on_device;
    CUDA_TRY(cudaMalloc(&on_device, sizeof(*count)));
    CUDA_TRY(cudaMemset(on_device, 0, sizeof(*count)));
    try_inverses<<<(1 << 23) / THREADS, THREADS>>>(on_device);
    CUDA_TRY(cudaGetLastError());
    CUDA_TRY(cudaMemcpy(count, on_device, sizeof(*count), cudaMemcpyDeviceToHost));
    CUDA_TRY(cudaFree(on_device));
    return 0;
}
