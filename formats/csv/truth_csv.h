/* True rings, a row each, in order of event: event,x_mm,y_mm,radius_mm,hits. Streams. */
#pragma once

#include "common/event/event.h"

enum { TRUTH_RINGS_MAX = 2 * EVENT_RINGS_MAX };

struct truth_event {
    uint64_t number;
    unsigned count;
    struct ring ring[TRUTH_RINGS_MAX];
};

struct truth_reader;

/* `path` must outlive the reader. */
int truth_open(struct truth_reader **reader, const char *path);
void truth_close(struct truth_reader *reader);

/* Reads the next event unless its number is above `last`. 1: got one. 0: there is none. -errno: failed. */
int truth_next(struct truth_reader *reader, uint64_t last, struct truth_event *event);
