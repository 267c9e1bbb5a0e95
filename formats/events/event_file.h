/* Files that hold whole events: what their readers have in common. */
#pragma once

#include "common/event/batch.h"
#include "common/event/burst.h"
#include "common/geometry/geometry.h"
#include "common/input/paths.h"

#include <stdio.h>

/* What a reader passed over. */
struct event_file_remarks {
    uint64_t unknown_hits; /* on channels that the geometry lacks */
    unsigned first_unknown_channel;
    uint64_t untimely_hits; /* too far in time from the rest of their event */
    uint64_t foreign_packets, special_fragments, error_fragments; /* of MEP files */
    uint64_t dropped_fragments, stray_packets;
    char shortfall[512]; /* what a file of accepted events lacks; or empty */
};

/* Prints one line, unless the count is 0. */
void event_file_remark(FILE *file, const char *path, const char *what, uint64_t count);

/* Prints them all. True if the input lacks data. */
bool event_file_print_remarks(FILE *file, const char *path, const struct event_file_remarks *remarks);

struct event_file {
    struct paths paths; /* read one after another */
    size_t opened;      /* how many of them */
    const char *path;   /* what messages call the one being read */
    FILE *file;
    uint64_t earlier_bytes; /* the size of those before it */
    const struct geometry *geometry;
    bool hit_times; /* false reads every hit as at its event's time */
    struct burst_choice only_burst;
    void *state; /* the format's own: state_bytes, zeroed */
    struct event_file_remarks remarks;
    /* Each is NULL, or a place for each event of the batch. A format that numbers events fills the first. */
    uint64_t *numbers;
    struct burst_id *bursts;
    bool has_bursts; /* the first event was a stored one, so the format fills both */
};

struct event_format {
    const char *extension;
    bool is_text;
    size_t state_bytes;
    /* Adds events while batch_has_room(). An error names the file, the place and the cause. */
    int (*read)(struct event_file *file, struct event_batch *batch);
    void (*close)(struct event_file *file); /* frees what the state points to; may be NULL */
};

extern const struct event_format m2egp_format, mep_format, hits_csv_format;

/* Closes the open file, and opens the next. 1: it is open. 0: there is no other, and nothing changed. -errno.
 */
int event_file_next(struct event_file *file, const struct event_format *format);

/* False for a masked channel and, with a count, for one that the geometry lacks. */
bool event_file_admit(struct event_file *file, unsigned channel);

/* Takes the hits that it does not admit out of the batch's events from `first_event` on. */
void event_file_sift(struct event_file *file, struct event_batch *batch, size_t first_event);

/* An event whose hits come one at a time, each with a time of its own. Zeroed, it is empty. */
struct loose_event {
    int64_t origin_fine;
    unsigned count; /* beyond EVENT_HITS_MAX, hits are counted but not stored */
    struct loose_hit {
        uint32_t channel;
        int32_t time_fine; /* after the origin */
    } hit[EVENT_HITS_MAX];
};

void loose_add(struct event_file *file, struct loose_event *event, unsigned channel, int64_t time_fine);

/* Adds the event to the batch, at the time of its earliest hit, and empties it. Where the hits span more than
 * an event can, a few strays are left out and counted; any that might belong to a ring make it too large. */
void loose_finish(struct event_file *file, struct loose_event *event, enum event_flaw flaw,
                  struct event_batch *batch);
