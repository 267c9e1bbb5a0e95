/* Joins the hosts' shares of one burst, and finds out whether they make it whole. */
#pragma once

#include "common/input/paths.h"
#include "common/settings/settings.h"
#include "formats/accepted/reader.h"

struct shares_config {
    struct paths paths;
    const char *output;              /* may be NULL */
    const struct settings *defaults; /* their only_burst chooses */
    bool ignores_numbers;            /* the hosts' run and burst numbers may differ */
};

struct joined_shares {
    struct stored_burst burst;
    uint64_t events_stored, events_unjudged;
    struct stored_losses lost;
    char lacks[4096]; /* in words, a line each; empty if it is whole */
};

/* Fails for files that are not shares of one burst. What they only lack goes into `joined` and into the
 * output's head. */
int shares_join(struct joined_shares *joined, const struct shares_config *config);
