/* What a capture holds, and what the trigger would make of it. One pass, in bounded memory. */
#pragma once

#include "analysis/survey/answers.h"
#include "analysis/survey/flows.h"
#include "common/base/counter.h"
#include "common/geometry/geometry.h"
#include "common/settings/settings.h"
#include "formats/wire/fate.h"
#include "pcap-replay/capture/capture.h"
#include "trigger/l1/events/census.h"

/* A board or a source of primitives. */
struct survey_sender {
    uint64_t packets;
    uint64_t items; /* hits of the board stream, fragments of MEPs, primitives of MTPs */
};

/* The board stream, as the trigger's own assembler and event builder see it. */
struct survey_frames {
    uint64_t spills, count, events;
    uint64_t incomplete; /* of `count`: they lack a board's data */
    uint64_t incomplete_by_board[BOARDS_MAX];
    uint64_t absent, gaps; /* frames between two others of which nothing came, and the runs that they form */
};

struct survey {
    char link_name[64];
    struct capture_counts counts;
    uint64_t wire_bytes;   /* this and all below: of the packets that pass the filter */
    int64_t first_time_ns; /* of the first packet that has one, or 0 */
    int64_t duration_ns;
    struct histogram packet_gaps;

    uint64_t datagrams[CONTENTS];
    counter fates[PACKET_FATE_COUNT];       /* of the datagrams that are neither MEP nor MTP */
    uint64_t live_fates[PACKET_FATE_COUNT]; /* of the board stream's datagrams at a port's stricter parser */
    struct survey_sender sender[CONTENT_OTHER][256][256]; /* by content, source ID and board or sub-ID */
    struct survey_frames frames;
    struct mep_census meps;
    struct answers answers;
    struct flows flows;
};

/* Reads the rest of the capture into a survey that is zeroed but for its MEPs' sources. It is too large for
 * the stack. */
int survey_capture(struct survey *survey, struct capture_reader *reader, const struct settings *settings,
                   const struct geometry *geometry);
