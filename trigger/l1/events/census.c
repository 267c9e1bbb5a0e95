#include "trigger/l1/events/census.h"

static void count(struct mep_census *census)
{
    struct books *books = &census->books;
    struct mep_event event;
    for (enum mep_news news; (news = mep_builder_take(census->builder, 0, &event));) {
        if (news == MEP_EVENT) {
            counter_add(&books->events[event.fate], 1);
            continue;
        }
        struct mep_burst burst = mep_builder_burst(census->builder);
        counter_add(&books->events_absent,
                    mep_absent((struct mep_deal){0}, burst.first_event, burst.last_event,
                               books->events_in - census->events_before_burst));
        census->events_before_burst = books->events_in;
        census->bursts++;
    }
}

void mep_census_add(struct mep_census *census, const uint8_t *packet, size_t length)
{
    struct mep_builder_config config = {.sources = &census->sources,
                                        .window_events = MEP_WINDOW_EVENTS,
                                        .window_bytes = MEP_WINDOW_BYTES,
                                        .straw_timing = census->straw_timing};
    if (!census->builder)
        census->builder = mep_builder_open(&config, &census->books);
    counter_add(&census->books.packets_in, 1);
    mep_builder_add(census->builder, packet, length, 0);
    count(census);
}

void mep_census_finish(struct mep_census *census)
{
    if (!census->builder)
        return;
    mep_builder_flush(census->builder);
    count(census);
    mep_builder_close(census->builder);
    census->builder = NULL;
}
