/* The senders whose fragments make an event whole, and the host and queue that each event goes to. */
#pragma once

#include "common/settings/settings.h"
#include "formats/mep/mep.h"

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

/* Runs of events are dealt to the hosts in turn, as NA62's boards deal them to the farm's PCs, and a host's
 * runs to its queues. Zeroed, all go to one. */
struct mep_deal {
    int events_log2;
    unsigned share, shares, queues;
};

static inline struct mep_deal mep_deal_of(const struct farm_settings *farm, unsigned queues)
{
    return (struct mep_deal){farm->deal_events_log2, farm->share.index, farm->share.count, queues};
}

static inline bool mep_is_of_share(struct mep_deal deal, uint32_t event)
{
    return deal.shares < 2 || ((event & MEP_EVENT_MASK) >> deal.events_log2) % deal.shares == deal.share;
}

static inline unsigned mep_queue(struct mep_deal deal, uint32_t event)
{
    return deal.queues < 2
               ? 0
               : ((event & MEP_EVENT_MASK) >> deal.events_log2) / MAX(deal.shares, 1) & (deal.queues - 1);
}

/* How many of the numbers from `first` to `last` are the share's. They count on past the 24-bit wrap. */
uint64_t mep_share_events(struct mep_deal deal, int64_t first, int64_t last);

/* How many of those are missing, if so many were `built`. */
static inline uint64_t mep_absent(struct mep_deal deal, int64_t first, int64_t last, uint64_t built)
{
    return MAX((int64_t)(mep_share_events(deal, first, last) - built), 0);
}
