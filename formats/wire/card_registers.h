/* All that the host sees of the smart network card: its registers, and the transmit ring in host memory. The
 * receive side is a frame ring. docs/card.md is the data sheet. Every field has one writer. */
#pragma once

#include "common/frame_ring/frame_ring.h"
#include "common/settings/settings.h"
#include "formats/wire/board_map.h"
#include "formats/wire/fate.h"
#include "formats/wire/mtp.h"
#include "formats/wire/payloads.h"

#include <jansson.h>

enum {
    CARD_IDENTITY = 0x47525457 /* "WTRG" */,
    CARD_VERSION = 2,
    CARD_LINKS_MAX = 8,
    CARD_TRANSMIT_SLOTS = 1024,
    CARD_DATAGRAMS = 1 << 14,
};

/* What the host wants. A level, not a pulse: the card follows it. */
enum card_control { CARD_RESET, CARD_RUN, CARD_DRAIN };

enum card_state {
    CARD_IDLE,
    CARD_RUNNING,
    CARD_DRAINED, /* takes no packets and holds none, but still transmits */
    CARD_HALTED,  /* `error` says why; only CARD_RESET leads out */
};

enum card_error { CARD_NO_ERROR, CARD_BAD_ADDRESS, CARD_BAD_SETUP, CARD_WAS_RESET };

/* Read by the card as it leaves CARD_IDLE. IP addresses are in network order. */
struct card_setup {
    uint64_t ring_address, transmit_address; /* on the bus */
    uint64_t gather_timeout_ns;
    uint32_t board_mask;
    uint32_t ip, l0tp_ip;
    uint16_t udp_port, l0tp_port;
    uint8_t l0tp_mac[MAC_BYTES];
    uint8_t source, lag_frames;
    uint32_t merge_window_fine;
    uint64_t map_address;       /* of a struct board_map; 0 masks no channel and watches no board */
    uint64_t datagrams_address; /* of a struct card_datagrams, for raw hits; 0 for the board stream */
};

/* A link's packets = its five kinds of drop + its share of intake.packets_in + those on their way. */
#define CARD_WIRE_COUNTERS(X) X(packets) X(bytes) X(downs) X(dropped_down) X(dropped_busy) X(dropped_by_model)
#define CARD_FIFO_COUNTERS(X) X(dropped_full) X(dropped_stopped) X(fifo_high_bytes)
#define CARD_CORE_COUNTERS(X) X(frames) X(dma_bytes) X(dma_packets) X(dma_stalls) X(resets)
#define CARD_TRANSMIT_COUNTERS(X) X(mtps_sent) X(mtps_unsent)
#define CARD_COUNTER(name) counter name;

struct card_link_counters {
    alignas(CACHE_LINE_BYTES) CARD_WIRE_COUNTERS(CARD_COUNTER) alignas(CACHE_LINE_BYTES)
        CARD_FIFO_COUNTERS(CARD_COUNTER)
};

/* They run from power-up, through every reset. */
struct card_counters {
    struct intake_counts intake;
    alignas(CACHE_LINE_BYTES) CARD_CORE_COUNTERS(CARD_COUNTER) alignas(CACHE_LINE_BYTES)
        CARD_TRANSMIT_COUNTERS(CARD_COUNTER) alignas(CACHE_LINE_BYTES) counter port_drops;
    alignas(4 * CACHE_LINE_BYTES) struct card_link_counters link[CARD_LINKS_MAX];
};

struct card_registers {
    uint32_t identity, version, links;
    uint8_t mac[MAC_BYTES];

    alignas(CACHE_LINE_BYTES) _Atomic uint32_t control; /* by the host, as the next two; publishes `setup` */
    alignas(CACHE_LINE_BYTES) struct card_setup setup;
    alignas(4 * CACHE_LINE_BYTES) _Atomic uint64_t transmit_tail; /* publishes the slots before it */

    alignas(2 * CACHE_LINE_BYTES) _Atomic uint32_t state; /* publishes `error` and the counters */
    uint32_t error;
    alignas(CACHE_LINE_BYTES) counter heartbeat;
    struct card_counters counters;
};

/* MTP number n lies in slot n modulo CARD_TRANSMIT_SLOTS. */
struct card_transmit_ring {
    _Atomic uint64_t head; /* by the card: it has finished with the slots before this one */
    struct card_transmit_slot {
        alignas(CACHE_LINE_BYTES) uint32_t length;
        uint8_t payload[MTP_BYTES_MAX];
    } slot[CARD_TRANSMIT_SLOTS];
};

/* In place of the frame ring, for raw hits. Datagram number n lies at n modulo CARD_DATAGRAMS. */
struct card_datagrams {
    _Atomic uint64_t written;                             /* by the card; publishes the datagrams before it */
    alignas(2 * CACHE_LINE_BYTES) _Atomic uint64_t taken; /* by the host */
    alignas(2 * CACHE_LINE_BYTES) struct card_datagram {
        uint64_t place;
        uint32_t length, udp_port;
    } datagram[CARD_DATAGRAMS];
    alignas(4096) uint8_t payloads[RAW_PAYLOAD_BYTES];
};

/* One way to lay out the host's memory; the card goes by the addresses in its setup. */
struct card_memory {
    struct frame_ring frame_ring;
    struct card_transmit_ring transmit;
    alignas(2 * CACHE_LINE_BYTES) struct board_map map;
    struct card_datagrams datagrams[]; /* one, for raw hits */
};

size_t card_memory_bytes(const struct settings *settings);

/* For a struct card_memory at that bus address. A speed below 1 stretches the gather timeout. */
struct card_setup card_setup_of(const struct settings *settings, const struct geometry *geometry,
                                double speed, uint64_t memory_address);

/* Packets that never reached the card's parser. */
uint64_t card_drops(const struct card_counters *counters);

/* A new object, without the intake's counters, which belong in the books. */
json_t *card_counters_json(const struct card_registers *registers);
