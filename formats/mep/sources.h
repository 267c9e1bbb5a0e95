/* The senders whose fragments make an event whole, and the queue that each event goes to. */
#pragma once

#include "common/settings/settings.h"

enum { MEP_SOURCES_MAX = 255 };

/* Zeroed is empty. */
struct mep_sources {
    unsigned count;
    struct mep_sender {
        uint8_t source, sub_id;
    } sender[MEP_SOURCES_MAX];
    uint8_t place[256][256]; /* by source ID and sub-ID: the index in `sender` plus 1, or 0 */
};

/* From the `sources` setting, in which "rich" alone stands for the geometry's boards. */
int mep_sources_parse(struct mep_sources *sources, const char *text, const struct geometry *geometry);

/* As the setting spells it: "straw:7", "0x30:0". */
struct mep_sender_name {
    char text[16];
} mep_sender_name(struct mep_sender sender);

/* Events are dealt to the queues as NA62's boards deal them to the farm's PCs. */
static inline unsigned mep_queue(uint32_t event, int deal_events_log2, unsigned queues)
{
    return event >> deal_events_log2 & (queues - 1);
}
