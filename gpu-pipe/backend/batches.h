/* Finding rings and tracks in batches of events, on the GPU or the CPU. */
#pragma once

#include "common/settings/settings.h"
#include "common/straws/track.h"
#include "gpu-pipe/backend/device.h"
#include "gpu-pipe/finders/points/tables.h"

C_API_BEGIN

struct finder;

/* Fails, and says why, for an unknown finder, for radii that do not suit the detector, or for BACKEND_CUDA
 * without a usable GPU.
 * `cpu_threads` share each batch on the CPU back end; with 1 the caller's thread does the work. */
int finder_open(struct finder **opened, const struct finder_settings *settings,
                const struct geometry *geometry, unsigned cpu_threads);
void finder_close(struct finder *finder);

/* The host's. */
const struct finder_tables *finder_tables_of(const struct finder *finder);

/* Never BACKEND_AUTO. */
enum backend finder_backend(const struct finder *finder);

/* The GPU's name, or the CPU's vector instructions. */
const char *finder_device_name(const struct finder *finder);

/* Fills slots[i] for each event i, and blocks until done; slot_rings() gives its rings. Both lie in memory
 * from backend_alloc(), the slots in batch_results_bytes() for the batch's capacity.
 * Repeated, masked and unknown channels are harmless. Entries past an event's count may be zeroed.
 * One thread at a time on the CUDA back end; any number on the CPU. */
int finder_run(struct finder *finder, const struct event_batch *batch, struct ring_slot *slots);

/* One event, on the calling thread's core whatever the back end. Any number of threads at once;
 * no allocation, lock or system call. It may take 400 kB of stack, and `rings` needs only rings_room(). */
void finder_run_event(const struct finder *finder, const struct hit *hits, unsigned hit_count,
                      struct event_rings *rings);

struct tracker;

/* Reads [straws], [physics] and the back end in [finder]. Fails, and says why, for a magnet without a kick or
 * for BACKEND_CUDA without a usable GPU.
 * `cpu_threads` share each batch on the CPU back end; with 1 the caller's thread does the work. */
int tracker_open(struct tracker **opened, const struct settings *settings, unsigned cpu_threads);
void tracker_close(struct tracker *tracker);

/* Never BACKEND_AUTO. */
enum backend tracker_backend(const struct tracker *tracker);

/* The GPU's name, or the CPU's vector instructions. */
const char *tracker_device_name(const struct tracker *tracker);

/* Fills tracks[i] for each event i of a straw batch, and blocks until done. Both lie in memory from
 * backend_alloc(). Only tracks within track_window_ns of the trigger's time are given. The order of the hits
 * does not matter, and unknown channels are harmless. An event too crowded to search whole is flagged
 * EVENT_TOO_LARGE. One thread at a time. */
int tracker_run(struct tracker *tracker, const struct event_batch *batch, struct event_tracks *tracks);

/* One event, on the calling thread's core whatever the back end. Any number of threads at once;
 * no allocation, lock or system call. */
void tracker_run_event(const struct tracker *tracker, const struct straw_hit *hits, unsigned hit_count,
                       struct event_tracks *tracks);

C_API_END
