/* Joins the fragments of MEPs into events by their number, and tells bursts apart. Files, captures and ports
 * all use it; docs/levels.md has its rules. One thread. Only opening allocates, and the clock is the
 * caller's.
 */
#pragma once

#include "common/settings/straw_settings.h"
#include "trigger/books/books.h"

/* Room for 28 ms between an event's first fragment and its last, when whole events come at 1 MHz. */
enum { MEP_WINDOW_EVENTS = 32768, MEP_WINDOW_BYTES = 1 << 26 };

struct mep_builder_config {
    const struct mep_sources *sources;
    uint32_t masked_rich_boards;        /* a bit each. Those that are not among the sources are passed over */
    size_t window_events, window_bytes; /* that may wait at once: powers of two, from 8192 and 1 MiB */
    /* With 0 there is no clock: events wait until the window is full, and so leave in the order of their
     * numbers however they came. */
    int64_t timeout_ns;
    int64_t burst_gap_ns;
    unsigned queue;
    struct mep_deal deal;
    struct straw_timing straw_timing;
};

struct mep_builder;

/* It writes the books' packet fates, fragments, `events_in` and `lacking`. */
struct mep_builder *mep_builder_open(const struct mep_builder_config *config, struct books *books);
void mep_builder_close(struct mep_builder *builder);

/* Takes any bytes, and copies what it needs. After this and after mep_builder_flush(), mep_builder_take()
 * must be called until it gives MEP_NOTHING. */
void mep_builder_add(struct mep_builder *builder, const uint8_t *packet, size_t length, int64_t now_ns);

/* Another queue has seen the end of this burst, so a short silence will do to end it here. */
void mep_builder_expect_end(struct mep_builder *builder);

/* Ends the burst, if one is under way. */
void mep_builder_flush(struct mep_builder *builder);

enum mep_news { MEP_NOTHING, MEP_EVENT, MEP_END_OF_BURST };

/* For MEP_EVENT it fills all of `event` but `burst` and `meps`. Every burst has an event before its end. */
enum mep_news mep_builder_take(struct mep_builder *builder, int64_t now_ns, struct mep_event *event);

/* Writes the `bytes` of the event just taken. */
void mep_builder_copy(const struct mep_builder *builder, uint8_t *meps);

struct mep_burst {
    int64_t first_event, last_event; /* these count on past the 24-bit wrap */
    int64_t first_ns, last_ns;       /* when its packets came */
    bool saw_end;                    /* a sender marked the end of burst */
    unsigned packets_held;           /* that have no fate yet, as they belong to the next burst */
};

/* The burst whose end was just taken. */
struct mep_burst mep_builder_burst(const struct mep_builder *builder);
