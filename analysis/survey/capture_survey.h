/* What a capture holds, and what the trigger would make of it. One pass, in bounded memory. */
#pragma once

#include "analysis/survey/mtp_answers.h"
#include "analysis/survey/udp_flows.h"
#include "common/base/counter.h"
#include "common/geometry/geometry.h"
#include "common/settings/settings.h"
#include "formats/wire/fate.h"
#include "trigger/files/capture_frames.h"
#include "trigger/l1/events/census.h"

/* One source ID and sub-ID that sends one kind of content. */
struct survey_sender {
    uint64_t packets, items;    /* content_names says what the items are */
    uint64_t frames_incomplete; /* that lack its data, if `is_our_board` */
    enum content content;
    uint8_t source, sub_id;
    bool is_our_board;
};

struct survey {
    char link_name[64];
    struct capture_counts counts;

    /* All the rest is of the packets that pass the filter. */
    uint64_t wire_bytes;
    char first_time[48]; /* the first timestamp, in ISO 8601; empty if no packet has one */
    int64_t duration_ns;
    double packets_per_s, bits_per_s; /* 0 without a duration */
    struct histogram packet_gaps;

    uint64_t datagrams[CONTENTS];
    counter fates[PACKET_FATE_COUNT];       /* of the datagrams that are neither MEP nor MTP */
    uint64_t live_fates[PACKET_FATE_COUNT]; /* of the board stream's datagrams, had a live port got them */
    size_t sender_count;
    struct survey_sender sender[CONTENT_OTHER << 16]; /* in order of content, source ID and sub-ID */
    struct frame_tally frames;
    uint64_t events;
    double event_rate_hz; /* in detector time */
    struct mep_census meps;
    struct answers answers;
    struct flows flows;
};

/* Reads the rest of the capture into a survey that is zeroed but for its MEPs' sources. It is too large for
 * the stack. */
int survey_capture(struct survey *survey, struct capture_reader *reader, struct paths paths,
                   const struct settings *settings, const struct geometry *geometry);
