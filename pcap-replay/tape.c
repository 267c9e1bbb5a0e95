#include "pcap-replay/tape.h"

#include "common/base/clock.h"
#include "common/base/error.h"
#include "formats/mep/mep.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    TIMESTAMP_STEP_NS = 1000, /* of the coarser kind of capture */
    LEAP_S = 600,
    RUN_ON_FRAMES = 4,
    RUN_ON_EVENTS = 1 << 16,
};

static struct tape_packet *next_packet(struct tape *tape)
{
    if (tape->streams)
        return queue_reserve(&tape->stream);
    if (tape->used + tape_packet_bytes(TAPE_FRAME_BYTES_MAX) > tape->room)
        tape->bytes = reallocate(tape->bytes, tape->room += tape->room / 2 + (1 << 20), 1);
    return (struct tape_packet *)(tape->bytes + tape->used);
}

static void keep(struct tape *tape, size_t length)
{
    if (tape->streams)
        queue_push(&tape->stream, tape_packet_bytes(length));
    else
        tape->used += tape_packet_bytes(length);
}

uint8_t *tape_reserve(struct tape *tape)
{
    struct tape_packet *packet = next_packet(tape);
    return packet ? packet->bytes : NULL;
}

static void label_mep(struct tape *tape, struct tape_packet *packet, const struct udp_datagram *datagram)
{
    struct mep mep;
    if (!tape->mep_port || (uint16_t)(datagram->to.port - tape->mep_port) >= QUEUES_MAX ||
        mep_decode(datagram->payload, datagram->length, &mep) || !mep.fragment_count)
        return;
    packet->mep_offset = datagram->payload - packet->bytes;
    packet->number = mep.fragment->event;
    if (tape->whole)
        return;
    tape->first_event = tape->end_event ? MIN(tape->first_event, packet->number) : packet->number;
    tape->end_event = MAX(tape->end_event, packet->number + mep.fragment_count);
}

void tape_take_input(struct tape *tape, const struct settings *settings)
{
    tape->udp_port = settings->network.udp_port;
    if (settings_input(settings) != INPUT_TEL62 && settings_input(settings) != INPUT_TRB3)
        return;
    tape->raw = allocate(1, sizeof(*tape->raw));
    front_end_open(&tape->raw->front_end, settings);
}

/* A packet of raw hits belongs to the frame in which its last slice ends. */
static bool find_raw_frame(struct tape *tape, const struct udp_datagram *datagram,
                           struct board_header *header)
{
    struct raw_labels *raw = tape->raw;
    const struct front_clock *clock = &raw->front_end.clock;
    if (front_end_slice(&raw->front_end, datagram, &raw->slices) != PACKET_USED || !raw->slices.count)
        return false;
    const struct slice *last = &raw->slices.slice[raw->slices.count - 1];
    raw->near_ticks = clock_unwrap(clock, last->start_ticks,
                                   tape->numbering.runs ? raw->near_ticks : (int64_t)last->start_ticks);
    int64_t end_fine = clock_time_fine(clock, raw->near_ticks + last->span_ticks);
    *header = (struct board_header){.board = last->source,
                                    .flags = last->ends_burst ? BOARD_END_OF_BURST : 0,
                                    .frame = MAX(end_fine - SLICE_PHASE_FINE - 1, 0) / FRAME_FINE};
    return true;
}

static void note_trigger(struct tape *tape, const struct tape_packet *packet,
                         const struct udp_datagram *datagram)
{
    if (tape->trigger_ip || tape->streams || !(packet->board_offset || packet->mep_offset))
        return;
    tape->trigger_ip = datagram->to.ip;
    tape->vlan = vlan_tags_of(packet->bytes, packet->length);
}

static void label(struct tape *tape, struct tape_packet *packet)
{
    struct udp_datagram datagram;
    struct board_packet board;
    if (udp_parse_ethernet(packet->bytes, packet->length, false, &datagram) != UDP_OK)
        return;
    label_mep(tape, packet, &datagram);
    note_trigger(tape, packet, &datagram);
    bool is_boards_port = (uint16_t)(datagram.to.port - tape->udp_port) < QUEUES_MAX;
    packet->port_index = is_boards_port ? datagram.to.port - tape->udp_port : 0;
    if (tape->raw ? !find_raw_frame(tape, &datagram, &board.header)
                  : !is_boards_port || board_decode(datagram.payload, datagram.length, &board) != BOARD_OK)
        return;
    packet->mep_offset = 0;
    packet->board_offset = datagram.payload - packet->bytes;
    note_trigger(tape, packet, &datagram);
    packet->number = board.header.frame;
    if (!(packet->goes_by_frame = !tape->raw))
        packet->port_index = payload_board(tape->raw->front_end.input, datagram.payload, datagram.length);
    packet->frame = numbering_place(&tape->numbering, &board.header, packet->time_ns);
    if (tape->whole)
        return;
    /* Relaxed, as pushing the packet to the queue publishes both. */
    atomic_store_explicit(&tape->frames, tape->numbering.frames, memory_order_relaxed);
    atomic_store_explicit(&tape->runs, tape->numbering.runs, memory_order_relaxed);
}

/* `before` is the numbering without this packet. Bursts begin with event 0 or 1. */
static bool runs_on(const struct tape *tape, const struct tape_packet *packet, const struct numbering *before)
{
    if (packet->mep_offset)
        return packet->number > 1 && abs((int32_t)(packet->number - tape->last_event)) < RUN_ON_EVENTS;
    return packet->frame != NO_FRAME && tape->numbering.runs == before->runs &&
           tape->numbering.frames - before->frames <= RUN_ON_FRAMES;
}

void tape_add(struct tape *tape, int64_t time_ns, size_t length)
{
    int64_t leap_ns = time_ns - tape->skipped_ns - tape->last_ns;
    if (leap_ns > (int64_t)LEAP_S * NS_PER_S && (tape->numbering.runs || tape->last_event)) {
        tape->skipped_ns += leap_ns;
        tape->undecided_ns += leap_ns;
    }
    struct tape_packet *packet = next_packet(tape);
    struct numbering before = tape->numbering;
    *packet =
        (struct tape_packet){.time_ns = time_ns - tape->skipped_ns, .frame = NO_FRAME, .length = length};
    label(tape, packet);
    if (tape->undecided_ns && (packet->board_offset || packet->mep_offset)) {
        bool is_step = runs_on(tape, packet, &before);
        tape->clock_steps += is_step;
        tape->skipped_ns -= is_step ? 0 : tape->undecided_ns;
        tape->undecided_ns = 0;
    }
    tape->last_event = packet->mep_offset ? packet->number : tape->last_event;
    packet->time_ns = time_ns -= tape->skipped_ns;
    keep(tape, length);
    if (!tape->instants)
        tape->first_ns = time_ns;
    tape->instants += !tape->instants || time_ns != tape->last_ns;
    tape->last_ns = time_ns;
}

/* A lap lasts its span plus one mean step. If the times fit the detector's clock, it lasts exactly its
 * frames, so that laps do not drift. */
static double lap_ns(const struct tape *tape)
{
    double steps = tape->frames ? tape->frames : tape->instants, span_ns = tape->last_ns - tape->first_ns;
    if (tape->frames && fabs(span_ns - (steps - 1) * FRAME_NS) <= TIMESTAMP_STEP_NS)
        return steps * FRAME_NS;
    return steps > 1 ? span_ns * steps / (steps - 1) : span_ns;
}

static void begin_lap(struct tape *tape)
{
    tape->numbering = (struct numbering){0};
    tape->instants = tape->last_event = 0;
    tape->skipped_ns = tape->undecided_ns = 0;
}

void tape_end_lap(struct tape *tape)
{
    if (!tape->whole)
        tape->lap_ns = lap_ns(tape);
    tape->whole = true;
    /* No numbers have run on after an undecided leap, so that time has truly passed. */
    *next_packet(tape) = (struct tape_packet){.time_ns = tape->last_ns + tape->undecided_ns};
    keep(tape, 0);
    begin_lap(tape);
    if (!tape->streams) /* the spare room would be locked in memory too */
        tape->bytes = reallocate(tape->bytes, tape->room = tape->used, 1);
}

void tape_clear(struct tape *tape)
{
    tape->used = tape->last_ns = tape->end_event = 0;
    tape->frames = tape->runs = 0;
    tape->whole = false;
}

void tape_start_streaming(struct tape *tape, size_t queue_bytes)
{
    queue_open(&tape->stream, queue_bytes, tape_packet_bytes(TAPE_FRAME_BYTES_MAX));
    tape->streams = true;
    for (size_t offset = 0; offset < tape->used;) {
        const struct tape_packet *held = (struct tape_packet *)(tape->bytes + offset);
        memcpy(next_packet(tape), held, tape_packet_bytes(held->length));
        keep(tape, held->length);
        offset += tape_packet_bytes(held->length);
    }
    free(tape->bytes);
    tape->bytes = NULL;
}

void tape_restart_stream(struct tape *tape)
{
    while (queue_peek(&tape->stream, NULL))
        queue_pop(&tape->stream);
    begin_lap(tape);
}

void tape_free(struct tape *tape)
{
    free(tape->raw);
    free(tape->bytes);
    queue_close(&tape->stream);
}
