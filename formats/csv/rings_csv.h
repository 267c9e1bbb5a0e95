/* Found rings as rows of CSV: docs/files.md describes the columns. */
#pragma once

#include "common/event/burst.h"
#include "common/event/event.h"
#include "include/warptrig.h"

#include <stdio.h>

#define RINGS_CSV_COLUMNS "event,time_ns,x_mm,y_mm,radius_mm,hits,rms_mm,ring_time_ns,unjudged"

/* The columns that may follow those, in this order. */
struct rings_csv_extras {
    bool shapes, bits, bursts;
};

void rings_csv_header(FILE *file, struct rings_csv_extras extras);

/* A row takes at most this much room, scratch bytes past its end included. */
enum { RINGS_CSV_ROW_BYTES = 128, RINGS_CSV_EVENT_BYTES = EVENT_RINGS_MAX * RINGS_CSV_ROW_BYTES };

/* Writes a row for each ring, or one row with empty ring fields, and returns their end; no NUL follows.
 * `rings` is not read for a flawed event. Any thread; no allocation, lock or system call. */
char *rings_csv_event(char *text, uint64_t event, int64_t time_fine, enum event_flaw flaw,
                      const struct event_rings *rings);

/* An event's hits, and what warptrig_shapes() made of them. */
struct csv_shapes {
    const struct hit *hits;
    unsigned hit_count;
    const struct warptrig_ellipse *ellipses;
    const int16_t *owners;
};

/* The same, with the columns of the shapes. */
char *rings_csv_shaped_event(char *text, uint64_t event, int64_t time_fine, enum event_flaw flaw,
                             const struct event_rings *rings, const struct csv_shapes *shapes);

/* Adds the bits and the burst, as far as `extras` has them, to each of one event's rows. Returns their new
 * end.
 */
char *rings_csv_extend(char *rows, char *end, struct rings_csv_extras extras, uint32_t bits,
                       const struct burst_id *burst);

/* Room for the rows, with any extras, of events with so many hits in all. */
static inline size_t rings_csv_bytes(size_t events, size_t hits)
{
    return (events * SMALL_RINGS_MAX + hits / HITS_A_RING_ROOM) * 2 * RINGS_CSV_ROW_BYTES +
           hits * sizeof("1048575");
}
