/* A model of NA62's L0 trigger processor: it aligns its inputs by counting their packets, matches their
 * primitives in time, and triggers on masks. docs/models.md has the rules. Times count from the start of
 * burst. */
#pragma once

#include "formats/mep/l0tp_trigger.h"
#include "formats/wire/mtp.h"

struct l0tp_packet {
    enum l0tp_input input;
    double arrival_ns;
    struct mtp_header header;
    struct primitive primitives[MTP_PRIMITIVES_MAX];
};

enum l0tp_line { L0TP_CHOKE, L0TP_ERROR, L0TP_LINES };

// clang-format off
#define L0TP_INPUT_COUNTERS(X) \
    X(packets) X(packets_missing) X(packets_overflowed) X(packets_unread) \
    X(primitives) X(primitives_late) X(primitives_behind) X(primitives_overwritten)

/* candidates = the five that follow */
#define L0TP_COUNTERS(X) \
    X(bursts) X(frames) \
    X(candidates) X(triggers) X(dropped_choke) X(dropped_error) X(dropped_late) X(dropped_spacing)
// clang-format on

struct l0tp_counts {
#define L0TP_FIELD(name) uint64_t name;
    L0TP_COUNTERS(L0TP_FIELD)
    struct l0tp_input_counts {
        L0TP_INPUT_COUNTERS(L0TP_FIELD)
    } input[L0TP_INPUTS];
    struct l0tp_mask_counts {
        uint64_t matched, kept, sent; /* before the downscale, after it, and in a trigger that left */
    } mask[L0TP_MASKS + 1];
};

/* Gets each trigger; may be NULL. */
typedef void l0tp_sink(void *context, const struct l0tp_trigger *trigger);

struct l0tp;

/* `settings` must outlive it. */
int l0tp_open(struct l0tp **opened, const struct l0tp_settings *settings, l0tp_sink *sink, void *context);
void l0tp_close(struct l0tp *l0tp);

/* Whether it waits for that input: the reference, and those that a mask names. It ignores the others. */
bool l0tp_uses(const struct l0tp *l0tp, enum l0tp_input input);

/* Puts each downscale at a random point of its cycle, as in the middle of a long run. Otherwise a mask keeps
 * its first match, which a short run's rate would show. */
void l0tp_shuffle_downscales(struct l0tp *l0tp, uint64_t seed);

/* The first packet begins a burst. */
void l0tp_take(struct l0tp *l0tp, const struct l0tp_packet *packet);
void l0tp_end_burst(struct l0tp *l0tp);

/* Drives the choke line from outside, beside what the settings say. */
void l0tp_set_choke(struct l0tp *l0tp, bool on);

const struct l0tp_counts *l0tp_counts(const struct l0tp *l0tp);
