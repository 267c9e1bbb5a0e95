/* The driver of the smart network card. With the board stream the card fills the frame ring itself, so the
 * host has no receive loop. It touches only registers and DMA memory; where these come from is card_bus.c's
 * business. */
#pragma once

#include "formats/wire/card_registers.h"

struct card;

/* Allocates the DMA memory; the card is not looked for yet. */
int card_open(struct card **opened, const char *name, const struct settings *settings,
              const struct geometry *geometry, double speed);

/* Stops the card's DMA and frees the frame ring. */
void card_close(struct card *card);

/* Empty at first, and valid until card_close(). */
struct frame_ring *card_frame_ring(const struct card *card);

/* The same, for raw hits; NULL for the board stream. */
struct card_datagrams *card_datagrams(const struct card *card);

/* For the transmitting thread; neither blocks. card_send() hands over what was written to card_payload(), or
 * returns false while the transmit ring is full. */
uint8_t *card_payload(const struct card *card);
bool card_send(struct card *card, size_t length);

/* The rest is for one supervising thread. */

/* Waits a few seconds at most for the card to be there and running; for an absent one, only until
 * interrupted. */
int card_start(struct card *card, bool (*interrupted)(void));

/* Call every millisecond or so. Notices a card that has died, hung or reset itself, and starts it again when
 * it can. Returns what to tell the user, or NULL. */
const char *card_supervise(struct card *card, int64_t now_ns);

/* Has the card write out what it holds and take no more packets. */
void card_drain(struct card *card);

/* Whether that is done, or there is no card to do it. For any thread. */
bool card_is_drained(const struct card *card);

/* Whether a drained card has sent every MTP. Those that no card is left to send are counted as unsent. */
bool card_finish_sending(struct card *card);

/* What every card since card_open() has counted. */
struct card_totals {
    struct intake_counts intake;
    counter drops, mtps_unsent;
} card_totals(const struct card *card);

uint64_t card_outages(const struct card *card);

/* A new object: `outages` and `resets_noticed`, and the present card's counters. */
json_t *card_json(const struct card *card);
