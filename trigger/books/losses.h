/* Every reason in the books for which data was not used, or not judged. */
#pragma once

#include "trigger/books/l0_books.h"

struct loss {
    const char *unit; /* "packets", "frames", "events" or "answers" */
    const char *reason;
    char what[80]; /* a sentence that the count begins */
    uint64_t count;
    bool is_harmless;
};

/* The port's drops take the place of PACKET_USED. */
struct loss loss_of_packets(enum packet_fate fate, uint64_t count);

enum { LOSS_COUNT = PACKET_FATE_COUNT + 14 };

/* Always the same ones in the same order, those of one unit together. */
void losses_of(const struct books *books, struct loss losses[LOSS_COUNT]);
