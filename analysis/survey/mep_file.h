/* What a file of MEPs or of accepted events holds, and what `inspect` says of it. */
#pragma once

#include "analysis/survey/mep_events.h"
#include "analysis/survey/tally.h"
#include "formats/accepted/reader.h"

struct mep_file {
    uint64_t packets;
    struct mep_census census; /* of the MEPs that are not part of a stored event */

    struct stored_head head; /* version 0 unless it is a file of accepted events, which the rest describes */
    uint64_t events, events_cut_off, unjudged, incomplete, fragments;
    struct tally fates, lines, bursts; /* each counts events */
    json_t *settings, *geometries;     /* arrays of the files' texts */
    json_t *accounts;                  /* of the bursts, in their order */
    char missing[MEP_SHORTFALL_BYTES];
};

/* `file` must be zeroed but for its census's sources. Free it whatever this returns. */
int mep_file_survey(struct mep_file *file, const char *path, struct burst_choice choice);
void mep_file_free(struct mep_file *file);

/* A new object, and the same as text on standard output. */
json_t *mep_file_json(const struct mep_file *file);
void mep_file_print(const struct mep_file *file);
