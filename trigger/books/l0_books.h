/* The trigger's counters at one moment, and what they add up to. */
#pragma once

#include "trigger/l0/answerer.h"
#include "trigger/l0/events/intake.h"

#include <jansson.h>

struct books {
    uint64_t packets_in, packets[PACKET_FATE_COUNT];
    uint64_t port_drops; /* these never reached packets_in */
    uint64_t events_in, events_shed, hits_in;
#define PLAIN_FIELD(name) uint64_t name;
    ANSWER_COUNTERS(PLAIN_FIELD)
    uint64_t frames_lacking[BOARDS_MAX], events_by_line[MENU_LINES];
    uint64_t mtps_delayed, mtps_unsent;
};

/* Each adds one thread's counters. Any thread; none blocks. */
void books_add_intake(struct books *books, const struct intake_counts *counts);
void books_add_answers(struct books *books, const struct answer_counts *counts);

/* What has happened since `earlier`. */
struct books books_since(const struct books *books, const struct books *earlier);

/* By their reasons, with the ports' own drops. */
uint64_t books_packets_unused(const struct books *books);

/* Answered with the unjudged bit. */
uint64_t books_events_unjudged(const struct books *books);

/* Seen, but given no primitive of their own. */
uint64_t books_events_shed(const struct books *books);

/* Whether each packet and each event has ended in one counter. True whenever no frame is under way. */
bool books_balance(const struct books *books);

bool books_show_loss(const struct books *books);

/* A new object. */
json_t *books_json(const struct books *books);
