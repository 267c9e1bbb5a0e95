/* What `run --record` notes in CAPTURE.ini beside the settings, in comments: its speed, its run, and what it
 * missed.
 */
#pragma once

#include "common/event/burst.h"
#include "common/input/paths.h"

#include <stdio.h>

/* The file's first two lines. */
#define NOTE_SPEED "; recorded at --speed "
#define NOTE_BURST "; run %u, from burst %u"

/* Its last line. That is always as long, so that it can be rewritten on a full disk. */
struct missed_note {
    char text[80]; /* ends with a newline, and no NUL */
};

struct missed_note missed_note_of(uint64_t packets_missed, bool run_has_ended);

/* Where a recording of that name keeps its settings. Valid until the thread's next call. */
const char *recording_settings_path(const char *capture_path);

/* The --speed of the run that recorded this capture; 1 for any other capture. */
double recording_speed(const char *capture_path);

/* The numbers of its first burst; zeros for any other capture. */
struct burst_id recording_first_burst(const char *capture_path);

/* Whether any of these is a recording that missed packets, or whose run never ended. If so, says that in
 * `remarks`, and the command that reads it finishes with loss. */
bool recording_tell_gaps(FILE *remarks, struct paths captures);
