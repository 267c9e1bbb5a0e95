/* Ethernet frames and their times, as the sender wants them: held in memory, where they can be looped, or
 * passing through a queue. One thread adds, and any number read; only one
 * if it streams. */
#pragma once

#include "common/base/queue.h"
#include "formats/raw/front_end.h"
#include "formats/wire/lan.h"
#include "pcap-replay/numbering.h"

/* Of an Ethernet frame; offline, one may hold a whole datagram that came in pieces. */
enum { TAPE_FRAME_BYTES_MAX = UINT16_MAX };

struct tape_packet {
    int64_t time_ns;
    uint32_t frame;        /* as from numbering_place() */
    uint16_t length;       /* 0 marks the end of a lap, and its time */
    uint16_t board_offset; /* of the payload of a sound board packet, or of one of raw hits; 0 for any other
                              packet */
    uint32_t number;       /* its frame's, or a MEP's first event's, as recorded; 0 for any other packet */
    uint16_t mep_offset;   /* as `board_offset`, of a sound MEP to the farm's ports */
    uint8_t port_index; /* its UDP port less udp_port, if that is one of the boards' ports; of raw hits, its
                            board */
    bool goes_by_frame; /* to its queue, as the board stream does */
    uint8_t bytes[];
};

/* Starts zeroed but for the ports. */
struct tape {
    uint16_t udp_port;      /* the first that boards send to */
    uint16_t mep_port;      /* the farm's; 0 treats MEPs as any other packet */
    struct raw_labels *raw; /* see tape_take_input() */
    char *bytes;
    size_t used, room;
    bool streams;
    struct queue stream;

    /* Of the first lap, so far; `lap_ns` once it is whole. */
    alignas(CACHE_LINE_BYTES) _Atomic uint32_t frames, runs;
    atomic_bool whole;
    double lap_ns;
    uint32_t first_event, end_event; /* of the MEPs, once it is whole; end_event is one past the last */
    uint32_t trigger_ip; /* where its first board packet or MEP goes, as the next; 0 if none has come */
    struct vlan_tags vlan;

    /* Of the lap that is being added. */
    alignas(CACHE_LINE_BYTES) struct numbering numbering;
    int64_t first_ns, last_ns;
    uint64_t instants;    /* how many different times its packets have */
    uint32_t last_event;  /* as `number`, of the latest MEP */
    int64_t skipped_ns;   /* taken off the times that are given */
    int64_t undecided_ns; /* of that, a leap that may yet prove a true pause */
    uint64_t clock_steps; /* leaps that have proved to be the clock's */
};

/* For a tape of raw hits. */
struct raw_labels {
    struct front_end front_end;
    struct slices slices;
    int64_t near_ticks;
};

/* From now on it knows the frames of the input that the settings name, which must outlive it. A plugin's it
 * cannot. */
void tape_take_input(struct tape *tape, const struct settings *settings);

/* Where the next packet's bytes go, with room for TAPE_FRAME_BYTES_MAX. NULL while the queue is full. */
uint8_t *tape_reserve(struct tape *tape);

/* Each must follow a tape_reserve() that gave room. Times never go back. A leap of many minutes after which
 * frame or event numbers run on is a step of the capturing clock, and is left out. */
void tape_add(struct tape *tape, int64_t time_ns, size_t length);
void tape_end_lap(struct tape *tape);

/* Empties one that is held in memory, while the sender rests. */
void tape_clear(struct tape *tape);

/* Moves what is held into a queue of that size, a power of two and twice as large at least. */
void tape_start_streaming(struct tape *tape, size_t queue_bytes);

/* Empties the queue, while the sender rests. */
void tape_restart_stream(struct tape *tape);
void tape_free(struct tape *tape);

static inline size_t tape_packet_bytes(size_t length)
{
    return sizeof(struct tape_packet) + roundup(length, 8);
}

/* The receive queue that it belongs in, when frame numbers are raised by `offset`. */
static inline unsigned tape_queue(const struct tape_packet *packet, uint32_t offset, unsigned queues)
{
    return (packet->goes_by_frame ? packet->number + offset : packet->port_index) & (queues - 1);
}

/* The packet at the reader's `offset`, which starts at 0; NULL while the queue is empty. */
static inline const struct tape_packet *tape_peek(struct tape *tape, size_t offset)
{
    return tape->streams ? queue_peek(&tape->stream, NULL) : (void *)(tape->bytes + offset);
}

/* Passes over that packet, and gives the next offset. */
static inline size_t tape_pass(struct tape *tape, size_t offset, const struct tape_packet *packet)
{
    size_t next = packet->length ? offset + tape_packet_bytes(packet->length) : 0;
    if (tape->streams)
        queue_pop(&tape->stream);
    return next;
}
