#include "dpdk-rx/card.h"

#include "common/base/error.h"
#include "dpdk-rx/card_bus.h"

#include <stdlib.h>

static const int64_t start_ns_max = 5 * NS_PER_S, silence_ns_max = NS_PER_S;

struct card {
    struct card_bus bus;
    struct card_setup setup;
    alignas(CACHE_LINE_BYTES) uint64_t tail, known_head; /* the transmitting thread's */

    alignas(CACHE_LINE_BYTES) atomic_bool drained;
    bool attached, running, draining;
    uint64_t heartbeat;
    int64_t heard_ns;
    uint64_t outages, resets_noticed, mtps_abandoned;
    struct card_totals origin; /* what the present card's counters would have read at card_open() */
    char news[512];
};

int card_open(struct card **opened, const char *name, const struct settings *settings,
              const struct geometry *geometry, double speed)
{
    struct card *card = allocate(1, sizeof(*card));
    int status = card_bus_open(&card->bus, name, card_memory_bytes(settings));
    card->setup = card_setup_of(settings, geometry, speed, card->bus.memory_address);
    if (status) {
        card_close(card);
        return status;
    }
    board_map_make(&card->bus.memory->map, settings, geometry);
    *opened = card;
    return 0;
}

void card_close(struct card *card)
{
    if (!card)
        return;
    if (card->attached)
        card->bus.registers->control = CARD_RESET;
    card_bus_close(&card->bus);
    free(card);
}

struct frame_ring *card_frame_ring(const struct card *card)
{
    return &card->bus.memory->frame_ring;
}

struct card_datagrams *card_datagrams(const struct card *card)
{
    return card->setup.datagrams_address ? card->bus.memory->datagrams : NULL;
}

static struct card_transmit_slot *tail_slot(const struct card *card)
{
    return &card->bus.memory->transmit.slot[card->tail % CARD_TRANSMIT_SLOTS];
}

uint8_t *card_payload(const struct card *card)
{
    return tail_slot(card)->payload;
}

/* One slot is always ours, to write the next MTP in. */
static bool is_full(const struct card *card)
{
    return card->tail + 1 - card->known_head >= CARD_TRANSMIT_SLOTS;
}

bool card_send(struct card *card, size_t length)
{
    if (is_full(card))
        card->known_head = atomic_load_explicit(&card->bus.memory->transmit.head, memory_order_acquire);
    if (is_full(card))
        return false;
    tail_slot(card)->length = length;
    FRAME_RING_STORE(card->tail, card->tail + 1); /* for abandon_mtps() */
    atomic_store_explicit(&card->bus.registers->transmit_tail, card->tail, memory_order_release);
    return true;
}

/* The next card would send them long after their time, perhaps into another spill. */
static void abandon_mtps(struct card *card)
{
    uint64_t tail = FRAME_RING_LOAD(card->tail);
    card->mtps_abandoned += tail - atomic_exchange(&card->bus.memory->transmit.head, tail);
}

static void add_counters(struct card_totals *totals, const struct card_counters *counters, int sign)
{
    counter_add(&totals->drops, sign * card_drops(counters));
    counter_add(&totals->mtps_unsent, sign * counter_read(&counters->mtps_unsent));
    counters_add(&totals->intake, &counters->intake, sizeof(totals->intake), sign);
}

struct card_totals card_totals(const struct card *card)
{
    struct card_totals totals = {.mtps_unsent = card->mtps_abandoned};
    add_counters(&totals, &card->bus.registers->counters, 1);
    counters_add(&totals, &card->origin, sizeof(totals), -1);
    if (card_datagrams(card)) /* what becomes of those that it has passed on is for the host to count */
        totals.intake.packets_in -= atomic_exchange(&totals.intake.packets[PACKET_USED], 0);
    return totals;
}

uint64_t card_outages(const struct card *card)
{
    return card->outages;
}

static int attach(struct card *card, int64_t now_ns)
{
    struct card_totals last = {0};
    add_counters(&last, &card->bus.registers->counters, 1);
    int status = card_bus_attach(&card->bus);
    if (status)
        return status;
    add_counters(&card->origin, &card->bus.registers->counters, 1);
    counters_add(&card->origin, &last, sizeof(last), -1);

    const struct card_registers *registers = card->bus.registers;
    if (registers->identity != CARD_IDENTITY || registers->version != CARD_VERSION) {
        card_bus_detach(&card->bus);
        return FAIL(EPROTO, "it has identity %#x and version %u, and this driver is for %#x and %d",
                    registers->identity, registers->version, CARD_IDENTITY, CARD_VERSION);
    }
    abandon_mtps(card);
    card->attached = true;
    card->heard_ns = now_ns;
    return 0;
}

static int check_alive(struct card *card, int64_t now_ns)
{
    uint64_t heartbeat = counter_read(&card->bus.registers->heartbeat);
    if (heartbeat != card->heartbeat)
        card->heard_ns = now_ns;
    card->heartbeat = heartbeat;
    bool gone = card_bus_is_empty(&card->bus);
    if (!gone && now_ns - card->heard_ns < silence_ns_max)
        return 0;
    card_bus_detach(&card->bus);
    card->attached = false;
    return FAIL(ENODEV, gone ? "it has gone" : "its heartbeat has stopped");
}

/* Takes one step towards a card that runs. 0 if it does, or has drained. */
static int steer(struct card *card, int64_t now_ns)
{
    int status = card->attached ? check_alive(card, now_ns) : attach(card, now_ns);
    if (status)
        return status;
    struct card_registers *registers = card->bus.registers;
    uint32_t state = registers->state, error = registers->error;
    if (state == CARD_RUNNING || state == CARD_DRAINED) {
        registers->control = card->draining ? CARD_DRAIN : CARD_RUN;
        return 0;
    }
    if (state == CARD_HALTED && registers->control != CARD_RESET) {
        registers->control = CARD_RESET;
        card->resets_noticed += error == CARD_WAS_RESET;
        return error == CARD_WAS_RESET ? FAIL(EAGAIN, "it has reset itself")
                                       : FAIL(EPROTO, "it refuses its setup, with error %u", error);
    }
    if (state == CARD_IDLE && registers->control == CARD_RESET) {
        frame_ring_mend(card_frame_ring(card));
        registers->setup = card->setup;
        registers->control = CARD_RUN;
    }
    return FAIL(EAGAIN, "it does not start");
}

int card_start(struct card *card, bool (*interrupted)(void))
{
    int status;
    for (int64_t until_ns = clock_ns() + start_ns_max;
         ((status = steer(card, clock_ns())) == -EAGAIN || status == -ENODEV) && clock_ns() < until_ns &&
         !(status == -ENODEV && interrupted());)
        clock_sleep_ns(NS_PER_S / 1000);
    card->running = !status;
    return status ? FAIL(-status, "card '%s': %s", card->bus.name, error_message()) : 0;
}

const char *card_supervise(struct card *card, int64_t now_ns)
{
    char callers_error[1024]; /* it may be draining after a failure of its own */
    snprintf(callers_error, sizeof(callers_error), "%s", error_message());
    bool was_running = card->running;
    card->running = !steer(card, now_ns);
    card->drained = card->draining && (!card->attached || card->bus.registers->state == CARD_DRAINED);
    if (!card->running && was_running) {
        card->outages++;
        snprintf(card->news, sizeof(card->news), "card '%s': %s; frames are lost until it is back",
                 card->bus.name, error_message());
    } else if (card->running && !was_running) {
        snprintf(card->news, sizeof(card->news), "card '%s': running", card->bus.name);
    }
    error_set("%s", callers_error);
    return card->running == was_running ? NULL : card->news;
}

void card_drain(struct card *card)
{
    card->draining = true;
}

bool card_is_drained(const struct card *card)
{
    return card->drained;
}

bool card_finish_sending(struct card *card)
{
    if (!card->attached)
        abandon_mtps(card);
    return card->bus.memory->transmit.head == FRAME_RING_LOAD(card->tail);
}

json_t *card_json(const struct card *card)
{
    json_t *object = json_pack("{sI sI}", "outages", (json_int_t)card->outages, "resets_noticed",
                               (json_int_t)card->resets_noticed);
    json_object_update_new(object, card_counters_json(card->bus.registers));
    return object;
}
