#include "cli/ready.h"

#include "rt-config/sysroot.h"
#include "trigger/l0/level0.h"

static struct path describe_place(struct memory_place place)
{
    unsigned shift = place.page_bytes >> 30 ? 30 : place.page_bytes >> 20 ? 20 : 10;
    return path_of("%zu %cB pages of node %d", place.page_bytes >> shift, "kMG"[shift / 10 - 1], place.node);
}

static struct path describe_inputs(const struct trigger *trigger)
{
    const struct trigger_config *config = &trigger->config;
    struct path inputs = path_of("%s", config->card ? config->card : "");
    for (size_t i = 0; i < config->ports.count; i++) {
        const uint8_t *mac = port_mac(trigger->ports[i]);
        inputs = path_of("%s%s%s (MAC %02x:%02x:%02x:%02x:%02x:%02x, buffers on %s)", inputs.text,
                         i ? " and " : "", config->ports.item[i], mac[0], mac[1], mac[2], mac[3], mac[4],
                         mac[5], describe_place(port_memory(trigger->ports[i])).text);
    }
    return inputs;
}

static struct path describe_work(const struct trigger *trigger)
{
    const char *where = trigger->shape.on_gpu ? "GPU" : "CPU";
    if (trigger->steps->level == LEVEL_L1)
        return path_of("building events of %u boards, and judging them on the %s", trigger->sources->count,
                       where);
    const struct level0 *level0 = (const struct level0 *)trigger;
    return path_of("with events on %s, finding rings on the %s (%s)",
                   describe_place(memory_place_of(level0->frame_rings[0])).text, where, trigger->device);
}

void say_ready(const struct trigger *trigger)
{
    if (trigger->steps->level == LEVEL_L1 && !trigger->config.events_path)
        fputs("warptrig: without -o, accepted events are counted and not kept\n", stderr);
    fprintf(stderr, "warptrig: ready on %s, %s%s%s\n", describe_inputs(trigger).text,
            describe_work(trigger).text, trigger->why_no_gpu[0] ? "; no GPU: " : "", trigger->why_no_gpu);
}
