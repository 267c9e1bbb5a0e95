/* Found rings as rows of CSV: docs/files.md describes the columns. */
#pragma once

#include "common/event/event.h"

#define RINGS_CSV_COLUMNS "event,time_ns,x_mm,y_mm,radius_mm,hits,rms_mm,ring_time_ns,unjudged"
#define RINGS_CSV_HEADER RINGS_CSV_COLUMNS "\n"

/* One event's rows take at most this much room, scratch bytes past their end included. */
enum { RINGS_CSV_EVENT_BYTES = EVENT_RINGS_MAX * 128 };

/* Writes a row for each ring, or one row with empty ring fields, and returns their end; no NUL follows.
 * `rings` is not read for a flawed event. Any thread; no allocation, lock or system call. */
char *rings_csv_event(char *text, uint64_t event, int64_t time_fine, enum event_flaw flaw,
                      const struct event_rings *rings);
