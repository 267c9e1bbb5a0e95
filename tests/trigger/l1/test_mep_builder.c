/* The MEP builder on an injected clock: each fault ends in its own counter. */
#include "common/base/error.h"
#include "common/base/random.h"
#include "tests/support/support.h"
#include "trigger/l1/events/builder.h"
#include "trigger/l1/events/window.h"

#include <string.h>

enum { SENDERS = 5, MEP_EVENTS = 8, WINDOW = 8192, TIMEOUT_NS = 1000, GAP_NS = 50000, EVENTS_MAX = 1 << 16 };

static struct mep_sources sources;
static struct mep_builder *builder;
static struct books books;
static int64_t now_ns;
static uint32_t epoch; /* added to every timestamp */
static struct mep_event events[EVENTS_MAX];
static struct mep_burst bursts[8];
static size_t event_count, burst_count;

static void start_with(struct mep_builder_config config)
{
    static struct geometry geometry;
    geometry_default(&geometry);
    assert_int_equal(mep_sources_parse(&sources, "rich l0tp:4", &geometry), 0);
    mep_builder_close(builder);
    memset(&books, 0, sizeof(books));
    now_ns = epoch = event_count = burst_count = 0;
    config.sources = &sources;
    config.window_events = WINDOW;
    config.window_bytes = 1 << 21;
    config.burst_gap_ns = GAP_NS;
    builder = mep_builder_open(&config, &books);
}

static int start_timed(void **state)
{
    start_with((struct mep_builder_config){.timeout_ns = TIMEOUT_NS});
    return 0;
}

/* Each fragment's payload names its event and its sender, so that a wrong join shows. */
static void check_fragments(struct mep_event *event)
{
    static uint8_t meps[1 << 16];
    struct mep_fragment fragments[MEP_FRAGMENTS_MAX];
    size_t bytes = 0;
    mep_builder_copy(builder, meps);
    event->meps = meps;
    mep_event_fragments(event, fragments);
    for (const struct mep_fragment *part = fragments; part < fragments + event->fragment_count; part++) {
        const uint32_t want[] = {part->sub_id, event->number};
        assert_memory_equal(part->payload, want, sizeof(want));
        assert_true(part == fragments || part->sub_id > part[-1].sub_id);
        bytes += MEP_HEADER_BYTES + MEP_FRAGMENT_HEADER_BYTES + part->length;
    }
    assert_int_equal(bytes, event->bytes);
}

static void take(void)
{
    for (enum mep_news news; (news = mep_builder_take(builder, now_ns, &events[event_count]));)
        if (news == MEP_END_OF_BURST) {
            bursts[burst_count++] = mep_builder_burst(builder);
        } else {
            check_fragments(&events[event_count]);
            books.events[events[event_count++].fate]++;
        }
}

static void offer(const uint8_t *packet, size_t length)
{
    books.packets_in++;
    mep_builder_add(builder, packet, length, now_ns);
    take();
}

struct oddity {
    uint32_t late_periods;
    bool ends_burst;
    unsigned count, payload_bytes;
};

static size_t make(uint8_t *packet, unsigned sender, uint32_t first, struct oddity odd)
{
    size_t length = 0;
    for (uint32_t i = 0, count = odd.count ? odd.count : MEP_EVENTS; i < count; i++) {
        const uint32_t event = (first + i) & MEP_EVENT_MASK, payload[256] = {sender, event};
        struct mep_fragment fragment = {event,
                                        epoch + 40 * event + odd.late_periods,
                                        (const uint8_t *)payload,
                                        MAX(odd.payload_bytes, 8),
                                        sender == 4 ? MEP_SOURCE_L0TP : MEP_SOURCE_RICH,
                                        sender,
                                        odd.ends_burst && i + 1 == count};
        length = mep_append(packet, length, &fragment);
    }
    return length;
}

static void send_odd(unsigned sender, uint32_t first, struct oddity odd)
{
    uint8_t packet[MEP_BYTES_MAX];
    offer(packet, make(packet, sender, first, odd));
}

static void send_one(unsigned sender, uint32_t first)
{
    send_odd(sender, first, (struct oddity){0});
}

/* From the first `senders`. */
static void send_from(unsigned senders, uint32_t first, uint32_t count)
{
    for (uint32_t event = first; event < first + count; event += MEP_EVENTS)
        for (unsigned sender = 0; sender < senders; sender++)
            send_one(sender, event);
}

static void wait_for(int64_t duration_ns)
{
    now_ns += duration_ns;
    take();
}

struct want {
    uint64_t whole, incomplete, mistimed, duplicate, late, wild, bursts;
};

#define finish_with(...) finish_as((struct want){__VA_ARGS__})
static void finish_as(struct want want)
{
    mep_builder_flush(builder);
    take();
    assert_int_equal(books.events[MEP_ACCEPTED], want.whole);
    assert_int_equal(books.events[MEP_INCOMPLETE], want.incomplete);
    assert_int_equal(books.events[MEP_MISTIMED], want.mistimed);
    assert_int_equal(books.fragments_duplicate, want.duplicate);
    assert_int_equal(books.fragments_late, want.late);
    assert_int_equal(books.packets[PACKET_WILD], want.wild);
    assert_int_equal(burst_count, MAX(want.bursts, 1));
    assert_true(books_balance(&books));
}

static void whole_events_leave_at_once_however_senders_pack_them(void **state)
{
    send_from(SENDERS - 1, 0, 16);
    send_odd(4, 0, (struct oddity){.count = 3});
    assert_int_equal(event_count, 3);
    send_odd(4, 3, (struct oddity){.count = 13});
    assert_int_equal(event_count, 16);
    for (uint32_t i = 0; i < 16; i++)
        assert_true(events[i].number == i && events[i].timestamp == 40 * i &&
                    events[i].fragment_count == SENDERS);
    finish_with(.whole = 16);
    assert_false(books_show_loss(&books));
}

static void an_event_waits_until_its_timeout_and_then_fails_open(void **state)
{
    send_from(SENDERS - 1, 0, 8);
    send_from(SENDERS, 8, 8);
    wait_for(TIMEOUT_NS - 1);
    assert_int_equal(event_count, 0);
    wait_for(1);
    assert_int_equal(event_count, 16);
    send_one(4, 0);
    finish_with(.whole = 8, .incomplete = 8, .late = 8);
    assert_true(books.lacking[4] == 8 && books.lacking[3] == 0 && books_show_loss(&books));
}

static void repeats_are_counted_before_and_after_their_event_leaves(void **state)
{
    for (uint32_t event = 0; event < 80; event += MEP_EVENTS)
        for (unsigned copy = 0; copy < 2 * SENDERS; copy++)
            send_one(copy / 2, event);
    send_one(2, 0); /* as the next burst might begin */
    send_one(2, 8);
    send_from(SENDERS, 80, 8);
    finish_with(.whole = 88, .duplicate = 80 * SENDERS + 16);
    assert_false(books_show_loss(&books));
}

static void a_repeat_with_other_content_is_a_loss(void **state)
{
    send_from(SENDERS, 0, 16);
    send_odd(1, 8, (struct oddity){.payload_bytes = 12}); /* its events have left */
    assert_true(books.fragments_conflicting == 8 && books_show_loss(&books));
    send_one(1, 16);
    send_odd(1, 16, (struct oddity){.payload_bytes = 12});
    send_from(SENDERS, 16, 8);
    finish_with(.whole = 16, .incomplete = 8, .duplicate = 8);
    assert_int_equal(books.fragments_conflicting, 16);
}

static void a_burst_without_its_start_leaves_the_next_its_own(void **state)
{
    /* The next burst shows by reaching the same numbers, by following a mark, or by its length. */
    static const uint32_t firsts[] = {40, 400, 3000}, lengths[] = {80, 80, 2000};
    for (size_t i = 0; i < COUNT_OF(firsts); i++) {
        start_with((struct mep_builder_config){0});
        send_from(SENDERS, firsts[i], 72);
        for (unsigned sender = 0; sender < SENDERS; sender++)
            send_odd(sender, firsts[i] + 72, (struct oddity){.ends_burst = i == 1});
        epoch = 7;
        send_from(SENDERS, 0, lengths[i]);
        finish_with(.whole = 80 + lengths[i], .bursts = 2);
        assert_true(bursts[0].first_event == firsts[i] && bursts[1].first_event == 0);
    }
}

static void timestamps_that_disagree_mark_the_event(void **state)
{
    send_from(SENDERS - 1, 0, 8);
    send_odd(4, 0, (struct oddity){.late_periods = 1});
    send_from(SENDERS, 8, 8);
    send_odd(1, 8, (struct oddity){.late_periods = 1});
    finish_with(.whole = 8, .mistimed = 8, .wild = 1);
}

static void numbers_wrap_within_one_burst(void **state)
{
    send_from(SENDERS, MEP_EVENT_MASK - 99, 200);
    finish_with(.whole = 200);
    assert_true(events[99].number == MEP_EVENT_MASK && events[100].number == 0);
    assert_int_equal(bursts[0].last_event - bursts[0].first_event, 199);
}

static void a_restart_begins_a_burst_without_any_mark_or_pause(void **state)
{
    send_from(SENDERS, 0, 20000); /* beyond the window's memory */
    send_from(SENDERS, 0, 400);
    epoch = 7; /* within it */
    send_from(SENDERS, 0, 400);
    send_from(SENDERS, 0, 400); /* and the very same again */
    finish_with(.whole = 21200, .bursts = 4);
    assert_true(bursts[0].last_event == 19999 && !bursts[0].saw_end && bursts[0].packets_held == 3);
}

static void a_burst_never_completes_the_events_of_the_one_before(void **state)
{
    send_from(SENDERS - 1, 0, 16);
    epoch = 7;
    for (unsigned sender = 0; sender < SENDERS; sender++)
        send_one((sender + 3) % SENDERS, 0);
    finish_with(.whole = 8, .incomplete = 16, .bursts = 2);
}

static void silence_ends_a_burst_and_sooner_after_its_mark(void **state)
{
    send_from(SENDERS, 0, 8);
    wait_for(GAP_NS - 1);
    assert_int_equal(burst_count, 0);
    wait_for(1);
    assert_int_equal(burst_count, 1);
    send_from(SENDERS - 1, 0, 8);
    send_odd(4, 0, (struct oddity){.ends_burst = true});
    wait_for(TIMEOUT_NS);
    assert_true(burst_count == 2 && bursts[1].saw_end && !bursts[0].saw_end);
    finish_with(.whole = 16, .bursts = 2);
}

static void a_minority_of_wild_senders_moves_nothing(void **state)
{
    send_from(SENDERS, 0, 80);
    for (uint32_t event = 80; event < 160; event += MEP_EVENTS)
        for (unsigned sender = 0; sender < SENDERS; sender++)
            send_one(sender, event + (sender < 2 ? 500000 : 0));
    send_from(SENDERS, 160, 80);
    finish_with(.whole = 160, .incomplete = 80, .wild = 20);
    assert_int_equal(bursts[0].last_event, 239);
}

static void a_leap_of_all_senders_stays_in_the_burst(void **state)
{
    send_from(SENDERS, 0, 80);
    send_from(SENDERS, 500000, 80);
    finish_with(.whole = 160);
    assert_int_equal(mep_absent((struct mep_deal){0}, bursts[0].first_event, bursts[0].last_event, 160),
                     499920);
}

static void a_silent_sender_fills_the_window_and_loses_no_event(void **state)
{
    send_from(SENDERS - 1, 0, 20000);
    assert_in_range(20000 - event_count, WINDOW - WINDOW_LEAP - 256, WINDOW);
    send_from(SENDERS, 20000, 8000);
    finish_with(.whole = 8000, .incomplete = 20000);
    assert_int_equal(books.lacking[4], 20000);
}

static void large_fragments_fill_the_memory_before_the_window(void **state)
{
    for (uint32_t event = 0; event < 3000; event += MEP_EVENTS)
        for (unsigned sender = 0; sender < SENDERS - 1; sender++)
            send_odd(sender, event, (struct oddity){.payload_bytes = 1000});
    assert_in_range(event_count, 2400, 2999);
    finish_with(.incomplete = 3000);
    assert_int_equal(books.fragments_built, 4 * 3000);
}

static void unusable_packets_have_their_own_counters(void **state)
{
    uint8_t packet[MEP_BYTES_MAX];
    start_with((struct mep_builder_config){.timeout_ns = TIMEOUT_NS, .queue = 1, .deal = {3, .queues = 2}});
    size_t length = make(packet, 0, 8, (struct oddity){0});
    offer(packet, 3);
    offer(packet, length - 1);
    packet[10]++;
    offer(packet, length);
    send_one(9, 8);
    send_one(0, 0);
    send_one(0, 12);
    send_from(SENDERS, 24, 8);
    finish_with(.whole = 8);
    assert_true(books.packets[PACKET_BAD_LENGTH] == 2 && books.packets[PACKET_BAD_HEADER] == 1);
    assert_true(books.packets[PACKET_UNKNOWN_BOARD] == 1 && books.packets[PACKET_WRONG_QUEUE] == 2);
}

static void random_loss_repeats_and_disorder_are_counted_exactly(void **state)
{
    enum { MEPS = 3000, DISORDER = 200 };
    static uint32_t order[2 * MEPS * SENDERS];
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct random random = {seed};
        struct want want = {0};
        size_t count = 0;
        start_with((struct mep_builder_config){.timeout_ns = seed % 2 * TIMEOUT_NS});
        for (uint32_t mep = 0; mep < MEPS; mep++) {
            unsigned came = 0;
            for (unsigned sender = 0; sender < SENDERS; sender++) {
                unsigned dice = random_below(&random, 50), copies = MIN(dice, 1) + (dice == 1);
                came += !!copies;
                want.duplicate += copies == 2 ? MEP_EVENTS : 0;
                while (copies--)
                    order[count++] = mep * SENDERS + sender;
            }
            *(came == SENDERS ? &want.whole : &want.incomplete) += came ? MEP_EVENTS : 0;
        }
        for (size_t i = 0; i < count; i++) {
            size_t chosen = i + random_below(&random, DISORDER - i % DISORDER);
            chosen = MIN(chosen, count - 1);
            send_one(order[chosen] % SENDERS, order[chosen] / SENDERS * MEP_EVENTS);
            order[chosen] = order[i];
        }
        finish_as(want);
        for (size_t i = 1; seed % 2 == 0 && i < event_count; i++) /* without a clock they leave in order */
            assert_true(events[i].number > events[i - 1].number);
    }
}

static void sources_are_named_as_people_would(void **state)
{
    static struct geometry geometry;
    geometry_default(&geometry);
    assert_int_equal(mep_sources_parse(&sources, "RICH, rich:3-4 straw l0tp 0x30:0", &geometry), 0);
    assert_int_equal(sources.count, 5 + 32 + 1 + 1);
    assert_string_equal(mep_sender_name(sources.sender[37]).text, "l0tp:3");
    assert_string_equal(mep_sender_name(sources.sender[38]).text, "0x30:0");
    for (const char *const *bad =
             (const char *[]){"", "muv3", "0x30", "rich:", "rich:4-1", "rich:256", "1:0-255", NULL};
         *bad; bad++) {
        assert_int_equal(mep_sources_parse(&sources, *bad, &geometry), -EINVAL);
        assert_contains(error_message(), "sources: ");
    }
}

#define timed_test(name) cmocka_unit_test_setup(name, start_timed)

int main(void)
{
    const struct CMUnitTest tests[] = {
        timed_test(whole_events_leave_at_once_however_senders_pack_them),
        timed_test(an_event_waits_until_its_timeout_and_then_fails_open),
        timed_test(repeats_are_counted_before_and_after_their_event_leaves),
        timed_test(a_repeat_with_other_content_is_a_loss),
        cmocka_unit_test(a_burst_without_its_start_leaves_the_next_its_own),
        timed_test(timestamps_that_disagree_mark_the_event),
        timed_test(numbers_wrap_within_one_burst),
        timed_test(a_restart_begins_a_burst_without_any_mark_or_pause),
        timed_test(a_burst_never_completes_the_events_of_the_one_before),
        timed_test(silence_ends_a_burst_and_sooner_after_its_mark),
        timed_test(a_minority_of_wild_senders_moves_nothing),
        timed_test(a_leap_of_all_senders_stays_in_the_burst),
        timed_test(a_silent_sender_fills_the_window_and_loses_no_event),
        timed_test(large_fragments_fill_the_memory_before_the_window),
        cmocka_unit_test(unusable_packets_have_their_own_counters),
        cmocka_unit_test(random_loss_repeats_and_disorder_are_counted_exactly),
        cmocka_unit_test(sources_are_named_as_people_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
