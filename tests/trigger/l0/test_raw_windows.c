/* TRB3 windows that the model does not send, from an encoder of this test's own. */
#include "tests/support/captures.h"
#include "tests/support/events.h"

#include "formats/raw/trb3.h"
#include "fpga-sim/rich/rich.h"

#include <arpa/inet.h>

enum { EVENTS = 200, TRBS = 4, TRB_TDCS = 16, WINDOW_PS = 400000, EVENT_GAP_PS = 10 * WINDOW_PS };
#define WINDOWS "--input trb3 --set trb3_window_ns=400 --set trb3_window_start_ns=-500"

static struct sent_event {
    int64_t time_ps;
    unsigned count;
    struct hit hits[EVENT_HITS_MAX];
} sent[EVENTS];

static int simulate(void **state)
{
    use_defaults(state);
    struct rich_model *model = rich_open(&geometry, &settings.finder, 5);
    for (int i = 0; i < EVENTS; i++) {
        sent[i].time_ps = (i + 1LL) * EVENT_GAP_PS + 99000; /* across the edge of two periodic windows */
        sent[i].count = rich_event(model, (struct rich_load){1, 1, 1}, sent[i].hits, NULL);
    }
    rich_close(model);
    return 0;
}

static uint32_t *put_hit(uint32_t *end, unsigned channel, int64_t time_ps)
{
    uint32_t ticks = howmany(time_ps, TRB3_TICK_PS), early_ps = (int64_t)ticks * TRB3_TICK_PS - time_ps;
    *end++ = htonl(3U << 29 | ticks >> 11);
    *end++ =
        htonl(4U << 29 | channel << 22 | (20 + early_ps * 480 / TRB3_TICK_PS) << 12 | 1 << 11 | ticks % 2048);
    return end;
}

/* Each TRB's clock is 0.1 ns after the one before, and it reads `margin_ps` too much on either side. */
static void add_window(struct fixture fixture, uint32_t trigger, int64_t start_ps, int64_t margin_ps,
                       bool is_last)
{
    const struct sent_event *event =
        &sent[MAX(MIN((start_ps + EVENT_GAP_PS / 2) / EVENT_GAP_PS, EVENTS) - 1, 0)];
    for (unsigned trb = 0; trb < TRBS; trb++) {
        uint32_t words[1024] = {0}, *end = words + 6;
        for (unsigned tdc = trb * TRB_TDCS; tdc < (trb + 1) * TRB_TDCS; tdc++) {
            uint32_t *block = end++;
            *end++ = htonl(1 << 29);
            end = put_hit(end, 0, start_ps + 500000 + 100 * trb);
            for (const struct hit *hit = event->hits; hit < event->hits + event->count; hit++) {
                int64_t time_ps = event->time_ps + llround(hit->time_fine * FINE_NS * 1000);
                if (hit->channel / 32 == tdc && time_ps >= start_ps - margin_ps &&
                    time_ps < start_ps + WINDOW_PS + margin_ps)
                    end = put_hit(end, hit->channel % 32 + 1, time_ps + 100 * trb);
            }
            *block = htonl((end - block - 1) << 16 | (DIRICH_FIRST_ADDRESS + tdc));
        }
        size_t bytes = (end - words - 2) * sizeof(*words);
        words[2] = htonl(bytes);
        words[3] = htonl(TRB3_SUBEVENT_DECODING | (is_last ? TRB3_TYPE_END : 1) << TRB3_TYPE_SHIFT);
        words[4] = htonl(0x8000 + trb);
        words[5] = htonl(trigger << 8);
        fixture_add(fixture, start_ps / 1000 + 1000, PORT_BOARDS, words,
                    trb3_enclose((uint8_t *)words, roundup(bytes, 8)));
    }
}

static void assert_all_events(const char *flags)
{
    unsigned hits = 0;
    for (int i = 0; i < EVENTS; i++)
        hits += sent[i].count;
    json_t *summary = parse_json(run_ok("warptrig trigger windows.pcap " WINDOWS " %s --json", flags).out);
    assert_int_equal(json_at(summary, "books.events_judged"), EVENTS);
    assert_int_equal(json_at(summary, "books.hits_in"), hits);
    assert_true(json_at(summary, "books.rings") > 0.9 * EVENTS);
}

/* Every other trigger comes just before a tick of the first TRB's clock, and after that of the last. */
static void triggers_may_come_at_any_time(void **state)
{
    for (int lost = -1; lost <= 100; lost += 101) {
        struct fixture fixture = fixture_open("windows.pcap");
        for (int i = 0; i < EVENTS; i++)
            if (i != lost)
                add_window(fixture, i, (i + 1LL) * EVENT_GAP_PS - (i % 2 ? 150 : 777 * i), 0,
                           i + 1 == EVENTS);
        fixture_close(fixture);
        if (lost < 0)
            assert_all_events("--set trb3_triggered=yes");
        else
            assert_int_equal(run("warptrig trigger windows.pcap " WINDOWS " --set trb3_triggered=yes").status,
                             3);
    }
}

static void a_hit_in_two_windows_counts_once(void **state)
{
    enum { COUNT = (EVENTS + 1) * (EVENT_GAP_PS / WINDOW_PS) };
    struct fixture fixture = fixture_open("windows.pcap");
    for (int i = 0; i < COUNT; i++)
        add_window(fixture, i, (int64_t)i * WINDOW_PS + 99804, 20000, i + 1 == COUNT);
    fixture_close(fixture);
    assert_all_events("--set slices_overlap=yes");
    assert_int_equal(run("warptrig trigger windows.pcap " WINDOWS).status, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(triggers_may_come_at_any_time, simulate),
        cmocka_unit_test_setup(a_hit_in_two_windows_counts_once, simulate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
