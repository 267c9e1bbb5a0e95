/* Drives L0 without ports, on a clock that the caller gives. That clock stands still while the finder works,
 * so the answers are those of a live trigger that is never short of time. One thread. */
#pragma once

#include "trigger/l0/level0.h"

int offline_pass_time(struct level0 *level0, int64_t until_ns);

/* Lets the time pass until `time_ns`, and then receives this Ethernet frame. */
int offline_receive(struct level0 *level0, int64_t time_ns, unsigned queue, const uint8_t *bytes,
                    size_t length);

/* Gives out the MTPs that are ready at this moment, without waiting for the finder. */
void offline_answer(struct level0 *level0);

/* Answers all that has been received, and ends the spill. */
int offline_finish(struct level0 *level0);
