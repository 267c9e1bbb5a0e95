#include "pcap-replay/ledger.h"

#include <string.h>

static struct ledger_entry *entry_at(struct ledger *ledger, uint64_t place)
{
    return &ledger->entry[place % LEDGER_FRAMES];
}

/* Only the low 24 bits of a number travel. */
static int32_t frames_between(uint32_t from, uint32_t to)
{
    return (int32_t)((to - from) << 8) >> 8;
}

void ledger_begin(struct ledger *ledger, struct replay_result *result, struct frame_stages *stages)
{
    memset(ledger, 0, offsetof(struct ledger, entry));
    ledger->result = result;
    ledger->stages = stages;
}

static struct course_bin *course_bin(struct course *course, uint64_t place)
{
    for (; place >> course->shift >= COURSE_BINS; course->shift++) {
        for (size_t i = 0; i < COURSE_BINS / 2; i++) {
            struct course_bin a = course->bin[2 * i], b = course->bin[2 * i + 1];
            course->bin[i] = (struct course_bin){a.answered + b.answered, a.missing + b.missing,
                                                 MAX(a.max_ns, b.max_ns), a.sum_ns + b.sum_ns};
        }
        memset(course->bin + COURSE_BINS / 2, 0, sizeof(course->bin) / 2);
    }
    return &course->bin[place >> course->shift];
}

static void book_oldest(struct ledger *ledger)
{
    struct replay_result *result = ledger->result;
    uint64_t place = ledger->booked++;
    struct ledger_entry entry = *entry_at(ledger, place);
    *entry_at(ledger, place) = (struct ledger_entry){0};
    struct course_bin *bin = course_bin(&result->course, place);
    if (!entry.answered_ns) {
        bin->missing++;
        return;
    }
    int64_t latency_ns = MAX(entry.answered_ns - entry.due_ns, 0);
    bool is_first = !ledger->latency.count && !result->latency.count;
    if (is_first || latency_ns > MAX(ledger->latency.max_ns, result->latency.max_ns))
        result->slowest = (struct frame_place){result->spills, place};
    histogram_add(&ledger->latency, latency_ns);
    result->frames_late += latency_ns > result->late_ns;
    bin->answered++;
    bin->sum_ns += latency_ns;
    bin->max_ns = MAX(bin->max_ns, latency_ns);
    struct frame_stages *stages = stages_entry(ledger->stages, place);
    if (stages) {
        stages->due_ns = entry.due_ns;
        stages->answered_ns = entry.answered_ns;
    }
}

static void open_next(struct ledger *ledger, uint32_t number, int64_t due_ns)
{
    if (ledger->front - ledger->booked == LEDGER_FRAMES / 2)
        book_oldest(ledger);
    if (!ledger->front)
        ledger->next_number = number;
    struct ledger_entry *entry = entry_at(ledger, ledger->front++);
    if (entry->answered_ns && frames_between(entry->number, number)) {
        ledger->result->answers_unexpected++;
        ledger->next = MIN(ledger->next, ledger->front - 1);
        entry->answered_ns = 0;
    }
    ledger->answered += !!entry->answered_ns;
    entry->number = number;
    entry->due_ns = due_ns;
}

void ledger_expect(struct ledger *ledger, uint64_t place, uint32_t number, int64_t due_ns)
{
    if (place < ledger->front) {
        /* A further packet of a frame makes it due later, unless the frame was answered before then: its
         * latency would look shorter than it was. */
        struct ledger_entry *entry = entry_at(ledger, place);
        if (place >= ledger->booked && (!entry->answered_ns || due_ns <= entry->answered_ns))
            entry->due_ns = due_ns;
        return;
    }
    struct ledger_entry newest = *entry_at(ledger, ledger->front - 1);
    uint32_t steps = place - ledger->front + 1;
    double step_ns =
        ledger->front && number - newest.number == steps ? (double)(due_ns - newest.due_ns) / steps : 0;
    while (steps--)
        open_next(ledger, number - steps, due_ns - (int64_t)(steps * step_ns));
}

static bool is_called(struct ledger *ledger, uint64_t place, uint32_t number)
{
    return place >= ledger->booked && place < ledger->front &&
           !frames_between(entry_at(ledger, place)->number, number);
}

/* Finds the place of the frame that has `number`. Tries ledger->next first, then the places counted on from
 * it and from the newest frame sent, and then an earlier one. The place may lie past ledger->front, since a
 * trigger answers by its own clock when the sender has stalled. */
static bool find_place(struct ledger *ledger, uint32_t number, uint64_t *place)
{
    uint64_t in_run = ledger->next + frames_between(ledger->next_number, number);
    uint64_t in_newest =
        ledger->front - 1 + frames_between(entry_at(ledger, ledger->front - 1)->number, number);
    const uint64_t onward[] = {ledger->next, in_run, in_newest};
    for (size_t i = 0; i < COUNT_OF(onward); i++)
        if ((*place = onward[i]) >= ledger->next && is_called(ledger, *place, number))
            return true;
    *place = in_run;
    return is_called(ledger, in_run, number) ||
           (ledger->front && in_run == in_newest && in_run - ledger->front < LEDGER_FRAMES / 2);
}

bool ledger_answer(struct ledger *ledger, uint32_t number, int64_t now_ns)
{
    struct replay_result *result = ledger->result;
    uint64_t place;
    bool known = find_place(ledger, number, &place);
    struct ledger_entry *entry = entry_at(ledger, place);
    if (!known || entry->answered_ns) {
        result->answers_unexpected++;
        result->answers_duplicate += known;
        return false;
    }
    entry->answered_ns = now_ns;
    if (place < ledger->front)
        ledger->answered++;
    else
        entry->number = number;
    if (place < ledger->next) {
        result->answers_unexpected++;
        result->answers_out_of_order++;
    } else if (place < ledger->front || place == ledger->next) {
        /* A stray number past ledger->front must not move ledger->next, or every later answer would count as
         * out of order. */
        ledger->next = place + 1;
        ledger->next_number = number + 1;
    }
    return true;
}

void ledger_end(struct ledger *ledger)
{
    struct replay_result *result = ledger->result;
    while (ledger->booked < ledger->front)
        book_oldest(ledger);
    for (uint64_t place = ledger->front; place < ledger->front + LEDGER_FRAMES / 2; place++) {
        result->answers_unexpected += !!entry_at(ledger, place)->answered_ns;
        *entry_at(ledger, place) = (struct ledger_entry){0};
    }
    result->frames_sent += ledger->front;
    result->frames_answered += ledger->answered;
    result->spill[result->spills++] = (struct replay_spill){
        .frames_sent = ledger->front,
        .p50_ns = histogram_percentile_ns(&ledger->latency, 50),
        .p99_9_ns = histogram_percentile_ns(&ledger->latency, 99.9),
        .max_ns = ledger->latency.max_ns,
    };
    histogram_merge(&result->latency, &ledger->latency);
}
