/* Changes to what a board's packet holds. */
#pragma once

#include "tests/support/l0_rig.h"

/* Stamps every cluster so much later. Those that would leave the frame go. */
void packet_shift(struct packet *packet, int32_t shift_fine);

/* Keeps only every `nth` cluster; none for 0. */
void packet_thin(struct packet *packet, unsigned nth);

/* Adds a cluster of one hit, every `step_fine` from `first_fine` up to `end_fine`. */
void packet_add_noise(struct packet *packet, unsigned channel, int32_t first_fine, int32_t end_fine,
                      int32_t step_fine);
