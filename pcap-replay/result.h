/* What a replay measured. It holds no pointers, so that it can pass between processes. Zeroed is empty. */
#pragma once

#include "common/base/histogram.h"
#include "formats/wire/mtp.h"

enum { REPLAY_SPILLS_MAX = 1000, COURSE_BINS = 512 };

/* The L0 trigger's whole budget. An answer after this is late. */
#define LATE_NS 1000000

struct replay_spill {
    uint64_t frames_sent;
    int64_t p50_ns, p99_9_ns, max_ns;
};

/* Latency over the spill, by the frames' places in it; several spills are overlaid. */
struct course {
    unsigned shift; /* a bin takes 1 << shift frames */
    struct course_bin {
        uint64_t answered, missing;
        int64_t max_ns;
        double sum_ns;
    } bin[COURSE_BINS];
};

struct sending {
    uint64_t packets, bytes;
    int64_t planned_ns, elapsed_ns; /* from the start until the last packet was due, and until it left */
    struct histogram error; /* from when each packet was due until the port took it; empty if flat out */
    bool starved, blocked;  /* a packet was due while the file had yet to be read; while the port was full */
};

struct replay_result {
    struct sending sent;
    int64_t late_ns;      /* LATE_NS, stretched */
    uint64_t frames_sent; /* owed an answer, even if none of their packets was recorded */
    uint64_t frames_answered, frames_late, frames_unjudged;
    uint64_t answers_duplicate, answers_out_of_order;
    uint64_t
        answers_unexpected; /* those two, and the ones that are malformed or for no frame that was sent */
    uint64_t primitives_unjudged, primitives_by_rings[PRIMITIVE_RING_CLASSES];
    /* From when a frame's last packet was due, never rebased, until its MTP was back. */
    struct histogram latency;
    struct course course;
    struct frame_place {
        unsigned spill; /* both from 0, as they were sent */
        uint64_t frame;
    } slowest;
    unsigned spills;
    struct replay_spill spill[REPLAY_SPILLS_MAX];
};

/* The share of the planned rate that the sender kept to. */
double replay_pace(const struct replay_result *result);
double replay_packets_per_s(const struct replay_result *result);

/* No packet left later than the budget, and half of them within a tenth of it. */
bool replay_kept_up(const struct replay_result *result);

/* Whether any answer was missing, late, unjudged or unexpected. */
bool replay_shows_loss(const struct replay_result *result);

/* A new object. */
json_t *replay_json(const struct replay_result *result);
