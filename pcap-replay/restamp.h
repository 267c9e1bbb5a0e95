/* Moves a datagram of raw hits on in time, so that the laps of a tape make one spill. Checksums are adjusted.
 */
#pragma once

#include "common/settings/settings.h"

/* Over so many frames, a TEL62's slot and TDC words come round to the same bits, and need no change. */
enum { RESTAMP_ROUND_FRAMES = 256 };

enum restamp_end { RESTAMP_KEEP_END, RESTAMP_CLEAR_END, RESTAMP_SET_END };

struct restamp {
    const struct settings *settings;
    uint64_t frames;      /* to add */
    enum restamp_end end; /* it is set only on slices that reach the end of `frame` */
    uint32_t frame;       /* the datagram's, as recorded */
};

/* `payload` follows its UDP header, and has passed its front end. */
void restamp_raw(const struct restamp *restamp, uint8_t *payload, size_t length);
