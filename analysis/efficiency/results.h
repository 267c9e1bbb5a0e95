/* A study's results, for people and for programs. */
#pragma once

#include "analysis/efficiency/figures.h"

#include <jansson.h>

void results_print(const struct study *study, FILE *file);

/* A new object. */
json_t *results_json(const struct study *study);

/* One HTML page with the tables and the plots, which needs no other file and no script. */
void results_write_page(const struct study *study, FILE *page);

#define FOR_SELECTIONS(study, selection)                                                      \
    for (enum selection selection = SELECTION_MASK0; (selection) < SELECTIONS; (selection)++) \
        if (selection_text(study, selection))

#define FOR_CHANNELS(channel) \
    for (enum decay_channel channel = DECAY_PI_NU_NU; (channel) < DECAY_CHANNELS; (channel)++)

static inline const char *channel_name(enum decay_channel channel)
{
    return value_choice_name(DECAY_NAMES, channel);
}

static inline struct figure figure_acceptance(const struct study *study, enum decay_channel channel)
{
    return figure_share(study->accepted[LOAD_ISOLATED][channel].count, study->measured[channel].drawn);
}

static inline struct figure figure_pion_share(const struct study *study, enum decay_channel channel)
{
    return figure_share(study->measured[channel].taken_for_pions, study->measured[channel].judged);
}
