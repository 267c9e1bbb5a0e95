/* The card's model and its driver in one thread, on a clock that the test moves. One board feeds them. */
#pragma once

#include "dpdk-rx/card.h"
#include "fpga-sim/card/nic.h"
#include "tests/support/support.h"
#include "trigger/l0/datapath.h"

struct rig {
    struct settings settings;
    struct geometry geometry;
    int64_t now_ns;
    uint32_t frames_sent;
    bool holds_frames; /* the host does not free them */

    int listener, slot;
    struct nic *nic;
    struct card_registers *registers;
    struct shared_memory memory;

    struct card *card;
    struct frame_ring *frame_ring;
    const char *news; /* the driver's latest */
};

extern struct rig rig;

/* `settings` reads "key=value key=value". The first leaves the card out; the second has it running. */
void rig_open_host(const char *settings);
void card_rig_open(const char *settings);
void rig_close(void);

/* The card comes, and the host is let in; or it dies, with no tidying up. */
void rig_insert_card(void);
void rig_remove_card(void);

/* Gives the card and the driver their turns until neither has more to do; then the same, after some time. */
void card_rig_settle(void);
void card_rig_wait(int64_t duration_ns);

/* Sends the next frame as one packet, and returns the length of that Ethernet frame. */
size_t rig_send_frame(unsigned events, unsigned hits_an_event);

struct books rig_books(void);
