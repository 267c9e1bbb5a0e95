#include "common/base/error.h"
#include "gpu-pipe/backend/batches.h"
#include "gpu-pipe/live/live.h"
#include "gpu-pipe/raw/raw_builder.h"

#include <stdlib.h>

/* Enough for 10 MHz, with room to spare, where the host has the cores. */
enum { CPU_WORKERS_WANTED = 32 };

/* A worker may still be reading a menu that has been replaced, so all are kept. */
struct kept_menu {
    struct menu menu;
    struct kept_menu *earlier;
};

struct pipe {
    struct pipe_config config;
    enum backend backend;
    struct channel_set channels;
    struct kept_menu *latest;
    const struct menu *menus[MENU_SLOTS];

    struct finder *cpu_finder;
    struct cpu_worker *workers;
    unsigned workers_a_queue;

    struct gpu_device device[QUEUES_MAX]; /* by queue, as the next */
    struct cuda_feed *feed[QUEUES_MAX];
};

/* Deals the listed GPUs to the queues in turn. */
static int deal_gpus(const struct pipe_config *config, int gpu_of_queue[QUEUES_MAX])
{
    const char *list = config->settings->trigger.gpus;
    unsigned count = 0;
    char *end = NULL;
    for (const char *item = list; !end || *end == ','; item = end + 1) {
        long gpu = strtol(item, &end, 10);
        if (end == item || gpu < 0 || gpu > UINT8_MAX || (*end && *end != ','))
            return FAIL(EINVAL, "gpus: '%s' is not a list such as 0,1", list);
        if (count == config->queues)
            return FAIL(EINVAL, "gpus: each GPU in '%s' needs a queue of its own: raise --queues", list);
        gpu_of_queue[count++] = gpu;
    }
    for (unsigned queue = count; queue < config->queues; queue++)
        gpu_of_queue[queue] = gpu_of_queue[queue - count];
    return 0;
}

static int open_feeds(struct pipe *pipe, const int gpu_of_queue[QUEUES_MAX])
{
    const struct pipe_config *config = &pipe->config;
    struct finder_tables tables;
    bool builds = config->raw_builder && !config->settings->input.build_on_cpu;
    finder_tables_make(&tables, &config->settings->finder, config->geometry);
    uint32_t *near_words[QUEUES_MAX] = {0};
    int status = 0;
    for (unsigned queue = 0; queue < config->queues && !status; queue++) {
        struct cuda_feed_config feed = {
            .frame_ring = config->frame_rings[queue],
            .device = &pipe->device[queue],
            .has_builder = builds && gpu_of_queue[queue] == gpu_of_queue[0],
            .finder = finder_index(config->settings->finder.finder),
            .tables = &tables,
            .channels = &pipe->channels,
            .menu = pipe->menus[0],
            .settings = &config->settings->trigger,
            .extras = config->extras,
        };
        for (unsigned other = 0; other < config->queues; other++)
            feed.feeds_on_device += gpu_of_queue[other] == gpu_of_queue[queue];
        status = gpu_select(&pipe->device[queue], gpu_of_queue[queue]);
        if (HAVE_CUDA && !status && !(status = cuda_feed_open(&pipe->feed[queue], &feed)))
            near_words[queue] = cuda_feed_near_words(pipe->feed[queue]);
    }
    finder_tables_free(&tables);
    return HAVE_CUDA && builds && !status
               ? cuda_builder_open(config->raw_builder, &pipe->device[0], near_words)
               : status;
}

#define BUILDS_ON_GPU(pipe) (HAVE_CUDA && (pipe)->config.raw_builder && (pipe)->config.raw_builder->cuda)

#define EACH_FEED(pipe) \
    if (HAVE_CUDA)      \
        for (struct cuda_feed **each = (pipe)->feed; each < (pipe)->feed + QUEUES_MAX && *each; each++)

static struct menu *new_menu(struct pipe *pipe)
{
    struct kept_menu *kept = allocate(1, sizeof(*kept));
    kept->earlier = pipe->latest;
    pipe->latest = kept;
    return &kept->menu;
}

int pipe_open(struct pipe **opened, const struct pipe_config *config)
{
    struct pipe *pipe = allocate(1, sizeof(*pipe));
    pipe->config = *config;
    channel_set_add(&pipe->channels, config->geometry, TUBE_LIVE);
    channel_set_add(&pipe->channels, config->geometry, TUBE_MASKED);

    /* Opened on either back end, because it checks the finder's settings. */
    struct finder_settings on_cpu = config->settings->finder;
    pipe->backend = on_cpu.backend;
    on_cpu.backend = BACKEND_CPU;
    int gpu_of_queue[QUEUES_MAX] = {0};
    int status = finder_open(&pipe->cpu_finder, &on_cpu, config->geometry, 1);
    struct menu *menu = new_menu(pipe);
    pipe->menus[0] = pipe->menus[1] = menu;
    if (!status)
        status = settings_menu(menu, config->settings, MENU_L0);
    if (!status)
        status = deal_gpus(config, gpu_of_queue);
    if (!status)
        status = gpu_choose_backend(&pipe->backend, &pipe->device[0], gpu_of_queue[0]);
    if (!status && pipe->backend == BACKEND_CUDA)
        status = open_feeds(pipe, gpu_of_queue);
    if (status)
        pipe_close(pipe);
    else
        *opened = pipe;
    return status;
}

void pipe_close(struct pipe *pipe)
{
    if (!pipe)
        return;
    if (BUILDS_ON_GPU(pipe))
        cuda_builder_stop(pipe->config.raw_builder);
    EACH_FEED (pipe)
        cuda_feed_stop(*each);
    if (BUILDS_ON_GPU(pipe))
        cuda_builder_close(pipe->config.raw_builder);
    EACH_FEED (pipe)
        cuda_feed_close(*each);
    finder_close(pipe->cpu_finder);
    for (struct kept_menu *kept; (kept = pipe->latest); free(kept))
        pipe->latest = kept->earlier;
    free(pipe->workers);
    free(pipe);
}

enum backend pipe_backend(const struct pipe *pipe)
{
    return pipe->backend;
}

const char *pipe_device_name(const struct pipe *pipe)
{
    return pipe->backend == BACKEND_CUDA ? pipe->device[0].name : finder_device_name(pipe->cpu_finder);
}

unsigned pipe_tasks_for(const struct trigger_settings *trigger, bool on_gpu, unsigned queues)
{
    if (on_gpu)
        return trigger->mode != MODE_RESIDENT;
    return MIN(trigger->workers ? trigger->workers : UINT_MAX, CPU_WORKERS_WANTED / queues);
}

unsigned pipe_tasks_wanted(const struct pipe *pipe)
{
    return pipe_tasks_for(&pipe->config.settings->trigger, pipe->backend == BACKEND_CUDA,
                          pipe->config.queues);
}

int pipe_start(struct pipe *pipe, unsigned tasks_a_queue)
{
    /* Resident feeds would leave the builder no whole multiprocessor; the others wait for the device as they
     * start. */
    bool is_resident = pipe->config.settings->trigger.mode == MODE_RESIDENT;
    int status = BUILDS_ON_GPU(pipe) && is_resident ? cuda_builder_start(pipe->config.raw_builder) : 0;
    EACH_FEED (pipe)
        status = status ? status : cuda_feed_start(*each);
    if (BUILDS_ON_GPU(pipe) && !is_resident && !status)
        status = cuda_builder_start(pipe->config.raw_builder);
    if (pipe->backend == BACKEND_CUDA)
        return status;

    pipe->workers_a_queue = tasks_a_queue;
    pipe->workers = allocate(pipe->config.queues * tasks_a_queue, sizeof(*pipe->workers));
    for (unsigned i = 0; i < pipe->config.queues * tasks_a_queue; i++)
        pipe->workers[i] = (struct cpu_worker){
            .frame_ring = pipe->config.frame_rings[i / tasks_a_queue],
            .finder = pipe->cpu_finder,
            .channels = &pipe->channels,
            .menus = pipe->menus,
            .extras = pipe->config.extras,
            .index = i % tasks_a_queue,
            .workers = tasks_a_queue,
        };
    return 0;
}

struct pipe_task pipe_task(struct pipe *pipe, unsigned queue, unsigned index)
{
    if (HAVE_CUDA && pipe->backend == BACKEND_CUDA)
        return (struct pipe_task){cuda_feed_poll, pipe->feed[queue]};
    return (struct pipe_task){cpu_worker_poll, &pipe->workers[queue * pipe->workers_a_queue + index]};
}

int pipe_set_menu(struct pipe *pipe, unsigned slot, const struct menu *menu)
{
    struct menu *copy = new_menu(pipe);
    *copy = *menu;
    FRAME_RING_STORE(pipe->menus[slot], copy);
    int status = 0;
    EACH_FEED (pipe)
        status = status ? status : cuda_feed_set_menu(*each, slot, menu);
    return status;
}

int pipe_check(struct pipe *pipe)
{
    int status = BUILDS_ON_GPU(pipe) ? cuda_builder_check(pipe->config.raw_builder) : 0;
    EACH_FEED (pipe)
        status = cuda_feed_check(*each) ? -EIO : status;
    return status;
}
