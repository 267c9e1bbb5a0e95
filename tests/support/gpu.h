#pragma once

#include "common/base/error.h"
#include "gpu-pipe/backend/device.h"
#include "tests/support/support.h"

/* Skips the test, with the reason, where there is none. */
static inline void need_gpu(void)
{
    struct gpu_device device;
    if (gpu_select(&device, 0))
        skip_because(error_message());
}
