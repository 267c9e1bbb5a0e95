/* The boards' time offsets, as a geometry's t0_ns give them. */
#pragma once

#include "common/geometry/geometry.h"

enum { BOARD_MERGE_WINDOW_MAX_NS = 10 }; /* raw hits may have a longer one */

/* Means over live tubes. */
double channels_t0_ns(const struct geometry *geometry, unsigned first, unsigned channel_count);
double board_t0_ns(const struct geometry *geometry, unsigned board);

/* Fails if the boards lie so far apart that one particle's clusters would be built as two events. */
int board_t0_check(const struct geometry *geometry, double merge_window_ns);

/* That, and geometry_check_stream(). */
int board_stream_check(const struct geometry *geometry, double merge_window_ns);
