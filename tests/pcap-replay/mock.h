/* The far end of a memif port, in a process of its own. It saves what it receives in "seen.pcap", and answers
 * the last packet of board 3 in each frame. */
#pragma once

#include "tests/support/support.h"

/* Frames are named from 1 on: 0 means none. */
struct mock {
    int64_t delay_ns; /* of every answer */
    uint32_t stalled_frame;
    int64_t stall_ns; /* of that answer, and so of those behind it */
    uint32_t dropped_frame, repeated_frame;
    uint32_t frames_max; /* later ones are not answered */
    uint32_t last_frame; /* on hearing it, the mock dies */
    int queues_log2;
};

/* Runs `INPUT warptrig replay ARGUMENTS` against it, with the port's flags added. */
struct process mock_replay(const struct mock *mock, const char *input, const char *arguments);
