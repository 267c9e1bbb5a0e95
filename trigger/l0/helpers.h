/* Offline, the pipe's tasks have no cores of their own. Ordinary threads take whichever is free, and so does
 * the caller while it waits for a verdict. */
#pragma once

#include "gpu-pipe/live/pipe.h"

struct helpers;

/* For a pipe that has been started with `tasks_a_queue`. Without threads, the caller does all the work. */
int helpers_start(struct helpers **started, struct pipe *pipe, unsigned queues, unsigned tasks_a_queue,
                  unsigned threads);

/* Before the pipe is closed, and also after a failed start. NULL is left alone. */
void helpers_stop(struct helpers *helpers);

/* Polls one task that has work, if there is one. */
void helpers_join_in(struct helpers *helpers);
