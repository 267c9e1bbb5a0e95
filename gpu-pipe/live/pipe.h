/* Judges the events of frame rings as they come, on the GPU or the CPU: a verdict for every cell. */
#pragma once

#include "common/frame_ring/frame_ring.h"
#include "common/geometry/geometry.h"
#include "common/settings/settings.h"
#include "formats/wire/board.h"

C_API_BEGIN

struct pipe_config {
    struct frame_ring *frame_rings[QUEUES_MAX]; /* the caller's, new, and to outlive the pipe */
    unsigned queues;
    const struct settings *settings;
    const struct geometry *geometry;
    struct raw_builder *raw_builder; /* or NULL. The pipe moves it to the first GPU, and runs it there */
    unsigned extras;                 /* enum frame_ring_extras */
};

struct pipe;

/* Chooses the back end, and loads and allocates all that it will need. */
int pipe_open(struct pipe **opened, const struct pipe_config *config);

/* Ends any kernel. Its tasks must have stopped. */
void pipe_close(struct pipe *pipe);

/* Never BACKEND_AUTO. */
enum backend pipe_backend(const struct pipe *pipe);
const char *pipe_device_name(const struct pipe *pipe);

/* Work that the host must poll for: none in resident mode, a feeder a queue in the others, and the finders
 * themselves on the CPU. */
struct pipe_task {
    bool (*poll)(void *state);
    void *state;
};

/* How many tasks a queue could keep busy. The second is for planning, before there is a pipe. */
unsigned pipe_tasks_wanted(const struct pipe *pipe);
unsigned pipe_tasks_for(const struct trigger_settings *trigger, bool on_gpu, unsigned queues);

/* Starts any resident kernels, and shares each queue among `tasks_a_queue` tasks, at most as many as wanted.
 */
int pipe_start(struct pipe *pipe, unsigned tasks_a_queue);
struct pipe_task pipe_task(struct pipe *pipe, unsigned queue, unsigned index);

/* Replaces a slot's menu, at any time, from the thread that opened the pipe. Events that are written after it
 * has returned are judged by the new one; of the others, that slot's lines mean nothing. Both slots begin
 * with the menu of the settings. */
int pipe_set_menu(struct pipe *pipe, unsigned slot, const struct menu *menu);

/* Call at least once a second from any one thread: a resident kernel ends itself when this heartbeat stops.
 * Fails after a CUDA fault, and no more verdicts come. */
int pipe_check(struct pipe *pipe);

C_API_END
