/* Drives a data path that has no ports, on a clock that the caller gives. That clock stands still while the
 * finder works, so the answers are those of a live trigger that is never short of time. One thread. */
#pragma once

#include "trigger/l0/datapath.h"

/* Starts with `now_ns` 0. */
struct offline {
    struct datapath *datapath;
    int (*judge)(void *context); /* lets the finder work a little; fails if it never will */
    void (*answer)(void *context, uint16_t spill, const uint8_t *mtp, size_t length);
    void *context;
    int64_t now_ns;
};

/* Lets the time pass until `time_ns`, and then receives this Ethernet frame. */
int offline_receive(struct offline *offline, int64_t time_ns, unsigned queue, const uint8_t *bytes,
                    size_t length);

/* Answers all that has been received, and ends the spill. */
int offline_finish(struct offline *offline);
