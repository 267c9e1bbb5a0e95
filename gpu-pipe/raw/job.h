/* What the host asks of the builder for one frame of raw hits, and what it gets back. Compiles as C and as
 * CUDA. */
#pragma once

#include "common/frame_ring/frame_ring.h"
#include "common/geometry/geometry.h"
#include "common/settings/input_settings.h"
#include "formats/raw/edge.h"
#include "formats/wire/board.h"
#include "formats/wire/payloads.h"

enum {
    RAW_JOBS = 64,            /* under way at once */
    RAW_SLICES_MAX = 2048,    /* that begin in one frame */
    RAW_STAGED_WORDS = 24576, /* the slices' descriptors, and the words of one round */
    QUAD_WORDS = 4,           /* are fetched together */
    /* Of one frame, with its margins: over what 40 MHz brings, also with trailing edges. */
    RAW_EDGES_MAX = 16384,
    RAW_EVENTS_MAX = 1280,
    RAW_FRAMES_A_SAMPLE = 8, /* of the watch on the boards */
    RAW_TIME_BITS = 17,      /* hold a frame with its margins */
};

struct raw_slice {
    uint32_t start_fine;            /* after the frame's start, on its source's clock; the low bits */
    uint32_t first_word;            /* in the payloads of all queues */
    uint32_t span_fine;             /* 0 if its edges have been checked */
    uint16_t word_count, staged_at; /* the second has the first word's place in its quad */
    uint16_t start_ticks;           /* their low bits */
    uint16_t source;                /* its index */
    uint16_t round_count;           /* of slices, in the first of a round */
    uint8_t frames_after;           /* that need it too */
    bool is_swapped;
};

struct raw_order {
    uint64_t cells_released; /* of its ring, lately */
    uint16_t turn;           /* counts its ring's jobs; set by raw_builder_post() */
    uint16_t spill, slice_count;
    uint8_t ring;
    bool is_shed : 1, is_incomplete : 1;
    bool is_watched : 1; /* the host looks at its events */
    /* Outside these times, some source's burst had not begun or was over. */
    int32_t sure_from_fine, sure_to_fine;
};

struct raw_counts {
    uint32_t hits;
    uint32_t hits_outside, hits_unmapped, hits_masked, hits_narrow, hits_dark;
    uint32_t slices_damaged[DAMAGE_KINDS]; /* by the bit of enum slice_damage */
};

struct raw_result {
    uint64_t first_cell;
    uint32_t cell_count, event_count;
    uint32_t damaged_boards;
    uint32_t is_shed, is_overfull, is_uncovered;
    struct raw_counts counts;
};

struct raw_job {
    alignas(CACHE_LINE_BYTES) uint64_t posted; /* the job's number plus 1, once all else is written */
    struct raw_order order;
    alignas(CACHE_LINE_BYTES) struct raw_slice slice[RAW_SLICES_MAX];
    alignas(CACHE_LINE_BYTES) struct raw_result result;
    uint64_t finished; /* likewise */
};

/* Host memory that the builder reads and writes. */
struct raw_memory {
    struct raw_job jobs[RAW_JOBS];
    alignas(CACHE_LINE_BYTES) uint32_t heartbeats, stop;
};

struct raw_source {
    struct tdc_source channels;
    struct fine_range reference_fine;
    unsigned board;
};

struct raw_channel {
    int32_t t0_fine : 28;
    uint32_t state : 4; /* enum tube_state */
    struct fine_range fine;
} __attribute__((aligned(8)));

/* What earlier jobs have left for a frame. */
struct raw_carry {
    uint32_t count[2]; /* from the job just before, and from any other; may be more than fit */
    uint64_t entry[2][RAW_EDGES_MAX];
};

/* What the builder knows of the settings and the detector. The arrays lie where it runs. */
struct raw_tables {
    enum input input;
    int32_t lead_fine, trail_fine; /* the margins before and after a frame, in which hits are looked at */
    int32_t window_fine;
    bool has_hit_times, uses_widths, slices_overlap;
    uint32_t event_hits_min;
    int32_t width_min_fine, width_max_fine, width_usual_fine, slew_65536ths;
    int64_t trb3_start_ps;
    uint32_t trb3_ignored_errors;
    unsigned source_count, channel_count, carry_count; /* the last is a power of two */
    const struct raw_source *source;
    const struct raw_channel *channel; /* and then an absent one */
    struct raw_carry *carry;           /* by job, round and round */
};
