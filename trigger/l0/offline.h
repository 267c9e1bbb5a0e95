/* Drives L0 without ports, on a clock that the caller gives. That clock stands still while the finder works,
 * so the answers are those of a live trigger that is never short of time. One thread calls these.
 *
 * To keep a GPU or several cores busy, the intakes may run some frames ahead. The answerer then goes through
 * the same moments later, and sees at each only what had been written by then. So the answers are the same.
 */
#pragma once

#include "trigger/l0/level0.h"

/* Once the pipe has been started; and before it is closed, whether or not that was done. */
int offline_start(struct level0 *level0);
void offline_stop(struct level0 *level0);

int offline_pass_time(struct level0 *level0, int64_t until_ns);

/* Lets the time pass until `time_ns`, and then receives this Ethernet frame. */
int offline_receive(struct level0 *level0, int64_t time_ns, unsigned queue, const uint8_t *bytes,
                    size_t length);

/* Gives out the MTPs that are ready at this moment, without waiting for the finder. */
void offline_answer(struct level0 *level0);

/* Answers all that has been received, and ends the spill. */
int offline_finish(struct level0 *level0);
