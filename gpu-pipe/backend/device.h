/* Choosing a back end, and memory for it. */
#pragma once

#include "common/settings/finder_settings.h"

C_API_BEGIN

struct gpu_device {
    int index;
    char name[256];
    char pci_address[16]; /* as sysfs spells it */
    unsigned multiprocessors;
};

/* Makes GPU `index` this thread's own, or says why it cannot be used. */
int gpu_select(struct gpu_device *device, int index);

/* Settles *backend as BACKEND_CUDA, with the GPU selected, or as BACKEND_CPU. */
int gpu_choose_backend(enum backend *backend, struct gpu_device *device, int index);

/* Memory that a back end can use: pinned for BACKEND_CUDA. NULL, with a message, when refused. */
void *backend_alloc(enum backend backend, size_t bytes);
void backend_free(enum backend backend, void *memory);

C_API_END
