#include "gpu-pipe/backend/device.h"
#include "gpu-pipe/backend/streams.cuh"

#include <stdio.h>
#include <stdlib.h>

int gpu_select(struct gpu_device *device, int index)
{
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver)
        return FAIL(ENODEV, "no NVIDIA driver for CUDA %d is loaded", CUDART_VERSION / 1000);
    if (status != cudaSuccess)
        return FAIL(ENODEV, "no usable GPU: %s", cudaGetErrorString(status));
    if (index >= count)
        return FAIL(ENODEV, "there is no GPU %d: this host has %d", index, count);

    cudaDeviceProp properties;
    CUDA_TRY(cudaGetDeviceProperties(&properties, index));
    if (properties.major < 8)
        return FAIL(ENODEV, "%s has compute capability %d.%d, and 8.0 is needed", properties.name,
                    properties.major, properties.minor);
    CUDA_TRY(cudaSetDevice(index));

    device->index = index;
    device->multiprocessors = properties.multiProcessorCount;
    snprintf(device->name, sizeof(device->name), "%s", properties.name);
    snprintf(device->pci_address, sizeof(device->pci_address), "%04x:%02x:%02x.0",
             properties.pciDomainID & 0xffff, properties.pciBusID & 0xff, properties.pciDeviceID & 0xff);
    return 0;
}

int cuda_alloc(void **memory, size_t bytes)
{
    CUDA_TRY(cudaMallocHost(memory, bytes));
    return 0;
}

void cuda_free(void *memory)
{
    cudaFreeHost(memory);
}

int cuda_streams_open(struct cuda_streams **opened, const void *tables, size_t table_bytes, size_t piece_hits)
{
    struct cuda_streams *cuda = *opened = (struct cuda_streams *)allocate(1, sizeof(*cuda));
    cuda->piece_hits = piece_hits;
    for (cudaStream_t &stream : cuda->stream)
        CUDA_TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA_TRY(cudaMalloc(&cuda->hits[0], piece_hits * sizeof(struct hit)));
    return cuda_upload(&cuda->tables, tables, table_bytes);
}

void cuda_streams_close(struct cuda_streams *cuda)
{
    for (cudaStream_t stream : cuda->stream)
        if (stream)
            cudaStreamDestroy(stream);
    for (struct hit *hits : cuda->hits)
        cudaFree(hits);
    cudaFree((void *)cuda->tables);
    cudaFree(cuda->crowded.counts);
    cudaFreeHost(cuda->crowded.is_used);
    cudaFree(cuda->crowd_blocks);
    free(cuda);
}
