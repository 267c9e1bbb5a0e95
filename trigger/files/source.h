/* Events from any file that users give: captures, .m2egp, .mep and hit .csv, compressed or not. Streams, in
 * bounded memory. */
#pragma once

#include "common/event/batch.h"
#include "common/geometry/geometry.h"
#include "common/input/paths.h"
#include "common/settings/settings.h"

struct event_source;

enum source_format { SOURCE_BY_ENDING, SOURCE_CAPTURE, SOURCE_M2EGP, SOURCE_MEP, SOURCE_CSV, SOURCE_FORMATS };
#define SOURCE_FORMAT_NAMES "auto|capture|m2egp|mep|csv"

/* Some endings say what the boards sent. */
void source_follow_ending(struct settings *settings, const char *path);

/* "-" is standard input. `path`, `settings` and `geometry` must outlive the source. */
int source_open_as(struct event_source **source, const char *path, enum source_format format,
                   const struct settings *settings, const struct geometry *geometry);

/* The same for files of one format, as one stream: captures by their timestamps, and others as
 * paths_in_order() gives them. The list need not outlive the source. */
int source_open_all(struct event_source **source, struct paths paths, enum source_format format,
                    const struct settings *settings, const struct geometry *geometry);

/* One file, with SOURCE_BY_ENDING. */
int source_open(struct event_source **source, const char *path, const struct settings *settings,
                const struct geometry *geometry);

/* Adds events while batch_has_room(); the input has ended when it adds none. An input without any event is an
 * error. Hits on channels that are masked, or that the geometry lacks, are left out. */
int source_read(struct event_source *source, struct event_batch *batch);

/* The same, and numbers[i] names event i of the batch: a hit CSV's or a stored event's own number, or else a
 * count from 0. */
int source_read_numbered(struct event_source *source, struct event_batch *batch, uint64_t *numbers);

/* The same, and if source_has_bursts(), bursts[i] is the event's; BURST_UNKNOWN for one that was not stored.
 */
int source_read_named(struct event_source *source, struct event_batch *batch, uint64_t *numbers,
                      struct burst_id *bursts);

/* After the first read: whether it began with stored events. */
bool source_has_bursts(const struct event_source *source);

/* False for a format that has none. */
bool source_has_hit_times(const struct event_source *source);

/* Whether its hits have had the geometry's t0_ns taken off, as raw ones have. */
bool source_corrects_times(const struct event_source *source);

/* How much of the input has been read, from 0 to 1; negative if its size is unknown. */
double source_progress(const struct event_source *source);

/* Unless reading failed, says in `remarks` what it left out. True if the input has lost data. This and the
 * next two leave NULL alone. */
bool source_remark(const struct event_source *source, FILE *remarks);
void source_free(struct event_source *source);

/* Both, with standard error. */
bool source_close(struct event_source *source);
