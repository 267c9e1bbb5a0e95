/* The poll loops between the ports and the frame rings: one that receives for each queue, and one that
 * transmits. */
#pragma once

#include "dpdk-rx/card.h"
#include "dpdk-rx/port.h"
#include "dpdk-rx/tap.h"
#include "rt-config/thread.h"
#include "trigger/books/latency.h"
#include "trigger/l0/answerer.h"
#include "trigger/l0/events/intake.h"
#include "trigger/l0/raw/raw_path.h"

/* Since the start of the run. */
struct datapath_totals {
    struct books books; /* but for what the ports count */
    uint64_t spills, events;
};

struct datapath_config {
    struct port *const *ports; /* boards may send to any; answers leave by the first */
    size_t port_count;
    struct card *card;               /* if not NULL, it takes the place of the ports */
    struct raw_builder *raw_builder; /* NULL for the board stream */
    struct frame_ring *frame_rings[QUEUES_MAX];
    const struct settings *settings;
    const struct geometry *geometry;
    double speed;            /* below 1 stretches frames and deadlines */
    struct queue *event_log; /* may be NULL, as the next: see answerer.h */
    struct frame_stages *stages;
    struct latency_counts *latency; /* may be NULL */
    struct tap *taps;               /* one for each queue's input, then one for the answers; may be NULL */
    struct spill_ends *ends;        /* with the taps */
    const struct datapath_totals *earlier; /* from which it counts on */
};

struct spill_report {
    struct spill_log log;
    struct books books; /* since the start of the run, as the next */
    uint64_t events, events_unlogged;
};

struct datapath;

struct datapath *datapath_open(const struct datapath_config *config);

/* Once its tasks have stopped, and before the card is closed. NULL is left alone. */
void datapath_close(struct datapath *datapath, struct datapath_totals *totals);

struct rt_task datapath_receiver(struct datapath *datapath, unsigned queue);
struct rt_task datapath_framer(struct datapath *datapath); /* for raw hits */
struct rt_task datapath_transmitter(struct datapath *datapath);

/* The rest is for one supervising thread, while the tasks run. */

/* The oldest spill that has ended and has not been taken; or NULL. The second takes it, and adds the devices'
 * counts. */
const struct spill_report *datapath_ended_spill(struct datapath *datapath);
struct spill_report datapath_take_spill(struct datapath *datapath);
uint64_t datapath_spills_begun(const struct datapath *datapath);

struct books datapath_books(const struct datapath *datapath);
void books_add_card(struct books *books, const struct card *card);
bool datapath_in_spill(const struct datapath *datapath);
bool datapath_is_choked(const struct datapath *datapath);
uint64_t datapath_chokes(const struct datapath *datapath);

/* Has the next spill use the other menu slot, which pipe_set_menu() has filled. */
void datapath_offer_menu(struct datapath *datapath);

/* Whether that offer is still open; and the same, taking it back. */
bool datapath_menu_waits(const struct datapath *datapath);
bool datapath_withdraw_menu(struct datapath *datapath);

/* The spill that took the last offer, counted from 0. */
uint64_t datapath_menu_spill(const struct datapath *datapath);

/* Stops taking packets. What has been taken is answered, which takes a deadline at most. */
void datapath_drain(struct datapath *datapath);
void datapath_note_gpu_fault(struct datapath *datapath);
bool datapath_is_drained(const struct datapath *datapath);
