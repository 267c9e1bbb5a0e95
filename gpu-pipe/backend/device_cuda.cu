#include "gpu-pipe/backend/check.cuh"
#include "gpu-pipe/backend/device.h"

#include <stdio.h>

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
