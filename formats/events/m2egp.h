/* M2EGP, NA62's merged RICH events: a 16-byte header, then 16-bit channels padded to 16 bytes. No hit times.
 */
#pragma once

#include "common/event/event.h"

enum { M2EGP_BOARDS = 4, M2EGP_EVENT_BYTES_MAX = 16 + 512 };

/* Reads the event at the start of `bytes`, and returns its size; 0 if it is longer than `length`; -EINVAL,
 * with the cause as the message, if no event starts there. */
int m2egp_decode(const uint8_t *bytes, size_t length, int64_t *time_fine, struct hit hits[SMALL_HITS_MAX],
                 unsigned *hit_count);

/* Writes one event, its hits grouped by board, and returns its size; -EINVAL, with a message, if a channel or
 * the time has no place in the format. */
int m2egp_encode(uint8_t bytes[M2EGP_EVENT_BYTES_MAX], int64_t time_fine, const struct hit *hits,
                 unsigned hit_count);
