/* The numbers that tell a burst from all others. A burst is one spill's data. */
#pragma once

#include "common/base/base.h"

struct burst_id {
    uint32_t run; /* 0 where nobody has numbered it */
    uint32_t burst;
};

#define BURST_UNKNOWN ((struct burst_id){UINT32_MAX, UINT32_MAX})

/* Zeroed, it takes every burst. */
struct burst_choice {
    bool has_run, has_burst;
    struct burst_id id;
};

static inline bool burst_is_chosen(struct burst_choice choice, struct burst_id id)
{
    return (!choice.has_run || choice.id.run == id.run) && (!choice.has_burst || choice.id.burst == id.burst);
}
