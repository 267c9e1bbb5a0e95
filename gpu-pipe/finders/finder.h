/* Ring finding on batches of events, on the GPU or the CPU. */
#pragma once

#include "common/event/batch.h"
#include "common/geometry/geometry.h"
#include "common/settings/finder_settings.h"

C_API_BEGIN

struct finder;

/* Fails, and says why, for an unknown finder, for radii that do not suit the detector, or for BACKEND_CUDA
 * without a usable GPU.
 * `cpu_threads` share each batch on the CPU back end; with 1 the caller's thread does the work. */
int finder_open(struct finder **opened, const struct finder_settings *settings,
                const struct geometry *geometry, unsigned cpu_threads);
void finder_close(struct finder *finder);

/* Never BACKEND_AUTO. */
enum backend finder_backend(const struct finder *finder);

/* The GPU's name, or the CPU's vector instructions. */
const char *finder_device_name(const struct finder *finder);

/* backend_alloc() and backend_free() on its back end. */
void *finder_alloc(struct finder *finder, size_t bytes);
void finder_free(struct finder *finder, void *memory);

/* Fills rings[i] for each event i, and blocks until done. Both lie in memory from backend_alloc().
 * Repeated, masked and unknown channels are harmless. Entries past an event's count may be zeroed.
 * One thread at a time on the CUDA back end; any number on the CPU. */
int finder_run(struct finder *finder, const struct event_batch *batch, struct event_rings *rings);

/* One event, on the calling thread's core whatever the back end. Any number of threads at once;
 * no allocation, lock or system call. */
void finder_run_event(const struct finder *finder, const struct hit *hits, unsigned hit_count,
                      struct event_rings *rings);

C_API_END
