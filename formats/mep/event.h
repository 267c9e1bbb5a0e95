/* An event of the software levels: every fragment that came for one L0 trigger, and what became of it. */
#pragma once

#include "formats/mep/mep.h"

/* Every event ends in exactly one of these. Stored files hold the numbers, so new ones go at the end. */
#define MEP_FATES(X)                  \
    X(MEP_ACCEPTED, "accepted")       \
    X(MEP_REJECTED, "rejected")       \
    X(MEP_SAMPLE, "sample")           \
    X(MEP_L0_UNJUDGED, "l0_unjudged") \
    X(MEP_SPECIAL, "special")         \
    X(MEP_INCOMPLETE, "incomplete")   \
    X(MEP_MISTIMED, "mistimed")       \
    X(MEP_UNDECODABLE, "undecodable") \
    X(MEP_TOO_LARGE, "too_large")     \
    X(MEP_FAULTED, "faulted")         \
    X(MEP_SHED, "shed")

#define MEP_FATE_ENUM(fate, name) fate,
enum mep_fate { MEP_FATES(MEP_FATE_ENUM) MEP_FATE_COUNT };

const char *mep_fate_name(enum mep_fate fate);

/* Such an event fails open: it is kept, and marked. */
static inline bool mep_fate_is_unjudged(enum mep_fate fate)
{
    return fate >= MEP_INCOMPLETE && fate <= MEP_FAULTED;
}

struct mep_event {
    uint32_t number, timestamp; /* 24 bits; and the trigger's, by the first fragment to come */
    uint8_t fate;               /* enum mep_fate; a whole event is "accepted" until it has been judged */
    uint8_t lines;              /* of the L2 menu */
    uint16_t fragment_count;
    uint32_t bytes;
    const uint8_t *meps; /* end to end, each with one fragment */
};

/* Lists the event's fragments, of which there are MEP_FRAGMENTS_MAX at most. Its MEPs must be sound. */
void mep_event_fragments(const struct mep_event *event, struct mep_fragment *fragments);
