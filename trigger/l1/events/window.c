#include "trigger/l1/events/window.h"

#include "common/base/error.h"
#include "common/base/prefetch.h"
#include "formats/mep/words.h"

#include <stdlib.h>

struct held_packet {
    int64_t last_number;
    uint8_t bytes[];
};

void window_open(struct window *window, const struct mep_sources *sources, struct books *books, size_t events,
                 size_t bytes)
{
    assert(powerof2(events) && events >= 2UL * WINDOW_LEAP);
    *window = (struct window){
        .sources = sources,
        .books = books,
        .size = events,
        .reach = events - WINDOW_LEAP - MEP_FRAGMENTS_MAX - 1,
        .slots = allocate(events, sizeof(struct slot)),
        .offsets = allocate(events * sources->count, sizeof(uint32_t)),
    };
    queue_open(&window->packets, bytes, sizeof(struct held_packet) + MEP_BYTES_MAX);
}

void window_close(struct window *window)
{
    free(window->slots);
    free(window->offsets);
    queue_close(&window->packets);
}

void window_begin(struct window *window, uint32_t event)
{
    window->epoch++;
    window->first = window->front = event;
}

int64_t window_number(const struct window *window, uint32_t event)
{
    return window->front + ((int32_t)((event - (uint32_t)window->front) << 8) >> 8);
}

static struct slot *slot_of(const struct window *window, int64_t number)
{
    return &window->slots[number & (window->size - 1)];
}

static uint32_t *offsets_of(const struct window *window, int64_t number)
{
    return window->offsets + (number & (window->size - 1)) * window->sources->count;
}

static bool remembers(const struct window *window, const struct slot *slot, int64_t number)
{
    return slot->number == number && slot->epoch == window->epoch;
}

enum window_fit window_fit(const struct window *window, const struct mep *mep, unsigned sender)
{
    int64_t number = window_number(window, mep->fragment[0].event);
    const struct slot *slot = slot_of(window, number);
    if (number > window->front + WINDOW_LEAP || number < window->front - window->reach)
        return FIT_STRAY;
    if (!remembers(window, slot, number))
        return number < window->first ? FIT_EARLY : FIT_NEW;
    bool on_time = slot->timestamp == mep->fragment[0].timestamp;
    if (slot->waits && !offsets_of(window, number)[sender])
        return on_time ? FIT_NEW : FIT_MISTIMED;
    return on_time ? FIT_REPEAT : FIT_STRAY;
}

bool window_is_full(struct window *window)
{
    for (const struct held_packet *held; (held = queue_peek(&window->packets, NULL)) &&
                                         (!window->waiting_count || held->last_number < window->low);)
        queue_pop(&window->packets);
    return window->waiting_count &&
           (window->front - window->low > window->reach || !queue_reserve(&window->packets));
}

static void open_event(struct window *window, int64_t number, uint32_t timestamp, int64_t now_ns,
                       size_t written)
{
    *slot_of(window, number) =
        (struct slot){number, now_ns, written, window->epoch, timestamp, .waits = true};
    memset(offsets_of(window, number), 0, window->sources->count * sizeof(uint32_t));
    window->low = window->waiting_count++ ? MIN(window->low, number) : number;
    window->first = MIN(window->first, number);
    window->front = MAX(window->front, number + 1);
    counter_add(&window->books->events_in, 1);
}

/* Whether the fragment at `offset` is the same as this one. The copy of an event that has left stays until
 * the queue comes round to it; after that, nothing vouches for a repeat. */
static bool repeats(const struct window *window, const struct slot *slot, uint32_t offset,
                    const struct mep_fragment *fragment)
{
    return (slot->waits || window->packets.written - slot->written <= window->packets.capacity) &&
           !memcmp(window->packets.bytes + offset, fragment->payload - MEP_FRAGMENT_HEADER_BYTES,
                   MEP_FRAGMENT_HEADER_BYTES + fragment->length);
}

void window_add(struct window *window, const uint8_t *packet, size_t length, const struct mep *mep,
                unsigned sender, int64_t now_ns)
{
    int64_t number = window_number(window, mep->fragment[0].event);
    size_t written = window->packets.written;
    struct held_packet *held = queue_reserve(&window->packets);
    held->last_number = number + mep->fragment_count - 1;
    prefetch_ahead(held, sizeof(*held) + length, TO_WRITE);
    memcpy(held->bytes, packet, length);
    queue_push(&window->packets, sizeof(*held) + length);
    counter_add(&window->books->fragments_in, mep->fragment_count);

    uint32_t origin = (char *)held->bytes - window->packets.bytes - MEP_FRAGMENT_HEADER_BYTES;
    for (const struct mep_fragment *fragment = mep->fragment; number <= held->last_number;
         fragment++, number++) {
        struct slot *slot = slot_of(window, number);
        uint32_t *offset = offsets_of(window, number) + sender;
        if (!remembers(window, slot, number))
            open_event(window, number, fragment->timestamp, now_ns, written);
        if (*offset && !repeats(window, slot, *offset, fragment)) {
            slot->conflicts = true;
            counter_add(&window->books->fragments_conflicting, 1);
            continue;
        }
        if (*offset || !slot->waits) {
            counter_add(*offset ? &window->books->fragments_duplicate : &window->books->fragments_late, 1);
            continue;
        }
        *offset = origin + (fragment->payload - packet);
        slot->fragment_count++;
        slot->bytes += MEP_HEADER_BYTES + MEP_FRAGMENT_HEADER_BYTES + fragment->length;
        slot->mistimed |= slot->timestamp != fragment->timestamp;
    }
}

const struct slot *window_lowest(const struct window *window)
{
    return window->waiting_count ? slot_of(window, window->low) : NULL;
}

struct mep_event window_release(struct window *window)
{
    struct slot *slot = slot_of(window, window->low);
    window->left = slot;
    slot->waits = false;
    for (window->waiting_count--; window->waiting_count && !slot_of(window, window->low)->waits;)
        window->low++;

    bool whole = slot->fragment_count == window->sources->count;
    for (unsigned sender = 0; !whole && sender < window->sources->count; sender++)
        counter_add(&window->books->lacking[sender], !offsets_of(window, slot->number)[sender]);
    counter_add(&window->books->fragments_built, slot->fragment_count);
    return (struct mep_event){
        .number = slot->number & MEP_EVENT_MASK,
        .timestamp = slot->timestamp,
        .fate = !whole || slot->conflicts ? MEP_INCOMPLETE
                : slot->mistimed          ? MEP_MISTIMED
                                          : MEP_ACCEPTED,
        .fragment_count = slot->fragment_count,
        .bytes = slot->bytes,
    };
}

/* A fragment is copied with its own header, so that its reserved bits stay as they came. */
void window_copy(const struct window *window, uint8_t *meps)
{
    const uint32_t *offsets = offsets_of(window, window->left->number);
    const uint8_t *packets = (const uint8_t *)window->packets.bytes;
    uint32_t event = window->left->number & MEP_EVENT_MASK;
    for (unsigned i = 0, count = window->sources->count; i < count; i++) {
        if (!offsets[i])
            continue;
        struct mep_sender sender = window->sources->sender[i];
        uint32_t length = bits(word_at(packets + offsets[i]), 0, 16);
        meps = word_put(meps, (uint32_t)sender.source << 24 | event);
        meps = word_put(meps, (uint32_t)sender.sub_id << 24 | 1 << 16 | (MEP_HEADER_BYTES + length));
        meps = mempcpy(meps, packets + offsets[i], length);
    }
}
