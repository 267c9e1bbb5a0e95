#include "common/base/prefetch.h"
#include "formats/mep/mep.h"
#include "formats/mep/sources.h"
#include "formats/mep/words.h"
#include "pcap-replay/replay_state.h"
#include "pcap-replay/restamp.h"

#include <math.h>
#include <netinet/in.h>
#include <netinet/udp.h>

enum {
    /* A turn of the poll loop would miss a deadline that is this near. */
    SPIN_NS = 400,
    PACKETS_A_POLL = 256,
};

static const int64_t blocked_ns_max = 2e9;

/* The tape's next packet; NULL at the end, or while it has yet to be read. */
static const struct tape_packet *peek(struct sender *sender)
{
    struct progress *progress = &sender->progress;
    struct tape *tape = sender->schedule->config->tape;
    const struct tape_packet *packet;
    while ((packet = tape_peek(tape, progress->offset)) && !packet->length) {
        if ((progress->all_prepared = progress->laps + 1 == sender->schedule->config->laps || tape->runs > 1))
            return NULL;
        progress->offset = tape_pass(tape, progress->offset, packet);
        progress->laps++;
        progress->lap_frames += tape->frames;
    }
    progress->ran_dry |= !packet && !progress->ready_count;
    return packet;
}

static int64_t due_ns_of(const struct sender *sender, const struct tape_packet *packet, int64_t now_ns)
{
    const struct replay_config *config = sender->schedule->config;
    const struct progress *progress = &sender->progress;
    if (isinf(config->packets_per_s))
        return MAX(now_ns, sender->schedule->start_ns);
    double lap_start_ns = progress->laps ? progress->laps * config->tape->lap_ns : 0;
    double after_ns = config->packets_per_s ? progress->packets * (NS_PER_S / config->packets_per_s)
                                            : (lap_start_ns + packet->time_ns) / config->speed;
    return sender->schedule->start_ns + (int64_t)MIN(after_ns, 0x1p62);
}

static bool is_past_limit(const struct sender *sender, uint64_t packets, int64_t due_ns)
{
    const struct schedule *schedule = sender->schedule;
    return due_ns >= atomic_load_explicit(&schedule->limit_ns, memory_order_relaxed) ||
           (schedule->config->packets && packets >= schedule->config->packets);
}

/* Whether this packet belongs to the spill. Sets end_frame on the first packet of the last frame, since all
 * of that frame's packets carry the end-of-burst flag. For the limit on packets, a frame is taken to have as
 * many as the one before. */
static bool admit(struct sender *sender, const struct tape_packet *packet, int64_t due_ns)
{
    struct progress *progress = &sender->progress;
    const struct tape *tape = sender->schedule->config->tape;
    if (packet->frame == NO_FRAME)
        return !is_past_limit(sender, progress->packets, due_ns);
    uint64_t place = progress->lap_frames + packet->frame;
    if (place < progress->front || place >= progress->end_frame)
        return place < progress->end_frame;

    uint64_t laps = tape->runs > 1 ? 1 : sender->schedule->config->laps;
    if (laps && tape->whole)
        progress->end_frame = MIN(progress->end_frame, laps * tape->frames);
    if (is_past_limit(sender, 2 * progress->packets - progress->packets_before_front, due_ns))
        progress->end_frame = place + 1;
    progress->front = place + 1;
    progress->packets_before_front = progress->packets;
    return true;
}

/* Rewrites the frame number, spill, end-of-burst flag and UDP port, so that all laps make one new spill. */
static void renumber(const struct sender *sender, const struct tape_packet *packet, uint8_t *bytes)
{
    const struct progress *progress = &sender->progress;
    const struct tape *tape = sender->schedule->config->tape;
    enum restamp_end end = RESTAMP_KEEP_END;
    if (packet->frame != NO_FRAME && progress->lap_frames + packet->frame + 1 == progress->end_frame)
        end = RESTAMP_SET_END;
    else if (sender->schedule->config->laps != 1 && tape->runs == 1 && packet->frame + 1 == tape->frames)
        end = RESTAMP_CLEAR_END;
    struct udphdr udp;
    uint8_t *payload = bytes + packet->board_offset, *udp_at = payload - sizeof(udp),
            *check = udp_at + offsetof(struct udphdr, check);
    memcpy(&udp, packet->bytes + (udp_at - bytes), sizeof(udp));
    uint16_t port =
        htons(tape->udp_port + tape_queue(packet, progress->lap_frames, sender->schedule->queues));
    checksum_adjust(check, true, &udp.dest, &port, sizeof(port));
    memcpy(udp_at + offsetof(struct udphdr, dest), &port, sizeof(port));
    if (tape->raw) {
        restamp_raw(
            &(struct restamp){tape->raw->front_end.settings, progress->lap_frames, end, packet->number},
            payload, ntohs(udp.len) - sizeof(udp));
        return;
    }

    struct board_header header;
    memcpy(&header, packet->bytes + packet->board_offset, sizeof(header));
    header.frame += progress->lap_frames;
    header.spill += sender->schedule->spill_offset;
    if (end != RESTAMP_KEEP_END)
        header.flags =
            (header.flags & ~BOARD_END_OF_BURST) | (end == RESTAMP_SET_END ? BOARD_END_OF_BURST : 0);
    checksum_adjust(check, true, packet->bytes + packet->board_offset, &header, sizeof(header));
    memcpy(payload, &header, sizeof(header));
}

/* Each lap's event numbers follow those of the lap before. With several queues the step is rounded up to a
 * multiple of deal_events, so that a MEP's events still all belong to one queue. */
static uint32_t first_event_of(const struct sender *sender, const struct tape_packet *packet)
{
    const struct schedule *schedule = sender->schedule;
    const struct tape *tape = schedule->config->tape;
    if (!sender->progress.laps || schedule->config->verbatim)
        return packet->number;
    uint32_t spare =
        schedule->queues > 1 || schedule->deal.shares > 1 ? (1U << schedule->deal.events_log2) - 1 : 0;
    return packet->number + sender->progress.laps * ((tape->end_event - tape->first_event + spare) & ~spare);
}

/* Changes one byte of a UDP datagram, by way of the 16-bit word that it is part of. */
static void set_byte(uint8_t *udp, size_t at, uint8_t value)
{
    uint8_t before[2] = {0}, after[2] = {0};
    before[at % 2] = udp[at];
    after[at % 2] = udp[at] = value;
    if (before[at % 2] != value)
        checksum_adjust(udp + offsetof(struct udphdr, check), true, before, after, sizeof(before));
}

static void renumber_mep(const struct sender *sender, const struct tape_packet *packet, unsigned queue,
                         uint8_t *bytes)
{
    uint8_t *mep = bytes + packet->mep_offset, *udp = mep - sizeof(struct udphdr);
    uint32_t event = first_event_of(sender, packet);
    uint16_t port = sender->schedule->config->tape->mep_port + queue;
    set_byte(udp, offsetof(struct udphdr, dest), port >> 8);
    set_byte(udp, offsetof(struct udphdr, dest) + 1, port);
    for (size_t i = 0; i < 3; i++)
        set_byte(udp, mep - udp + i, event >> 8 * i);
    for (size_t at = MEP_HEADER_BYTES; (event - packet->number) % 256 && at < mep_length(mep);
         at += bits(word_at(mep + at), 0, 16))
        set_byte(udp, mep - udp + at + 2, mep[at + 2] + event - packet->number);
}

/* False if the listener is too far behind to be told. */
static bool notify(struct sender *sender, struct notice notice)
{
    struct notice *last = &sender->progress.noticed, *message;
    if (!sender->notices || (notice.place == last->place && notice.due_ns == last->due_ns))
        return true;
    if (!(message = queue_reserve(sender->notices)))
        return false;
    *message = *last = notice;
    queue_push(sender->notices, sizeof(notice));
    return true;
}

static void readdress(const struct schedule *schedule, uint8_t *frame, size_t length)
{
    struct udp_datagram datagram = {0};
    udp_parse_ethernet(frame, length, false, &datagram); /* which gives a fragment's address too */
    if (datagram.to.ip == schedule->trigger_ip)
        rewrite_packet(&schedule->macs, frame, length);
}

static bool add_to_ready(struct sender *sender, const struct tape_packet *packet, unsigned queue,
                         int64_t due_ns)
{
    struct progress *progress = &sender->progress;
    struct port_packet *ready = &progress->ready[progress->ready_count];
    if (!port_allocate(sender->schedule->port, ready))
        return false;
    memcpy(ready->bytes, packet->bytes, ready->length = packet->length);
    if (packet->board_offset && !sender->schedule->config->verbatim)
        renumber(sender, packet, ready->bytes);
    if (packet->mep_offset && !sender->schedule->config->verbatim)
        renumber_mep(sender, packet, queue, ready->bytes);
    if (sender->schedule->trigger_ip)
        readdress(sender->schedule, ready->bytes, ready->length);
    progress->queue = queue;
    progress->due_ns[progress->ready_count++] = due_ns;
    return true;
}

static bool is_of_wide_board(const struct tape *tape, const struct tape_packet *packet)
{
    return packet->board_offset && !tape->raw &&
           packet->bytes[packet->board_offset + offsetof(struct board_header, flags)] & BOARD_IS_WIDE;
}

/* Adds the packet to progress->ready, which holds packets for one queue that are due together, or overdue.
 * False leaves it for later. */
static bool take(struct sender *sender, const struct tape_packet *packet, int64_t now_ns)
{
    const struct schedule *schedule = sender->schedule;
    struct progress *progress = &sender->progress;
    __builtin_prefetch((const char *)packet + tape_packet_bytes(packet->length));
    if (packet->mep_offset || is_of_wide_board(schedule->config->tape, packet)) /* too many for that alone */
        prefetch_ahead(packet, packet->length, TO_READ);
    uint32_t raised_by = schedule->config->verbatim ? 0 : progress->lap_frames;
    unsigned queue = packet->mep_offset ? mep_queue(schedule->deal, first_event_of(sender, packet))
                                        : tape_queue(packet, raised_by, schedule->queues);
    bool is_mine = sender->queue_mask >> queue & 1;
    int64_t due_ns = due_ns_of(sender, packet, now_ns);
    if (progress->ready_count &&
        ((is_mine && queue != progress->queue) || due_ns > MAX(now_ns, progress->due_ns[0])))
        return false;
    if (due_ns > now_ns + schedule->horizon_ns) {
        atomic_store_explicit(&sender->waits_until_ns, due_ns, memory_order_relaxed);
        return false;
    }
    if ((progress->all_prepared = !admit(sender, packet, due_ns)))
        return false;

    struct notice notice = {progress->lap_frames + packet->frame, packet->number + raised_by, due_ns};
    if ((packet->frame != NO_FRAME && !notify(sender, notice)) ||
        (is_mine && !add_to_ready(sender, packet, queue, due_ns)))
        return false;
    progress->packets++;
    progress->offset = tape_pass(schedule->config->tape, progress->offset, packet);
    return true;
}

/* Fills progress->ready before its packets are due. */
static void prepare(struct sender *sender)
{
    struct progress *progress = &sender->progress;
    int64_t now_ns = clock_ns();
    progress->ready_count = progress->sent_count = 0;
    for (int i = 0; i < PACKETS_A_POLL && progress->ready_count < PORT_PACKETS_MAX && !progress->all_prepared;
         i++) {
        const struct tape_packet *packet = peek(sender);
        if (!packet || !take(sender, packet, now_ns))
            break;
    }
    if (!progress->ready_count)
        return;
    sender->sent.starved |= progress->ran_dry && now_ns > progress->due_ns[0];
    progress->ran_dry = false;
    for (unsigned i = 0; i < progress->ready_count && progress->due_ns[0] - clock_ns() > SPIN_NS; i++)
        port_stage(sender->schedule->port, &progress->ready[i]);
}

static bool send_ready(struct sender *sender, int64_t now_ns)
{
    struct progress *progress = &sender->progress;
    struct sending *sent = &sender->sent;
    unsigned first = progress->sent_count;
    progress->sent_count += port_send(sender->schedule->port, progress->queue, progress->ready + first,
                                      progress->ready_count - first);
    for (unsigned i = first; i < progress->sent_count; i++) {
        sent->packets++;
        sent->bytes += progress->ready[i].length;
        progress->last_due_ns = progress->due_ns[i];
        progress->finished_ns = now_ns;
        if (!isinf(sender->schedule->config->packets_per_s))
            histogram_add(&sent->error, now_ns - progress->due_ns[i]);
    }
    bool took = progress->sent_count > first;
    if (took || !progress->blocked_since_ns)
        progress->blocked_since_ns = took ? 0 : now_ns;
    sent->blocked |= !took;
    progress->gave_up = !took && now_ns - progress->blocked_since_ns > blocked_ns_max;
    return took;
}

bool sender_poll(void *state)
{
    struct sender *sender = state;
    struct progress *progress = &sender->progress;
    if (!atomic_load_explicit(&sender->running, memory_order_acquire))
        return false;
    if (progress->sent_count == progress->ready_count)
        prepare(sender);

    int64_t now_ns = clock_ns(), due_ns = progress->ready_count ? progress->due_ns[0] : now_ns;
    if ((progress->all_prepared && !progress->ready_count) || progress->gave_up ||
        sender->schedule->abandoned) {
        port_free(progress->ready + progress->sent_count, progress->ready_count - progress->sent_count);
        atomic_store_explicit(&sender->running, false, memory_order_release);
        return false;
    }
    if (!progress->ready_count || due_ns - now_ns > SPIN_NS)
        return false;
    while (now_ns < due_ns)
        now_ns = clock_ns();
    return send_ready(sender, now_ns);
}
