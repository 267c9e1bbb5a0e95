/* A study's results, for people and for programs. */
#pragma once

#include "analysis/efficiency/figures.h"
#include "analysis/reports/sheet.h"

#include <jansson.h>

/* The parts of the summary and of the page. The second has what makes the figures
 * missing or misleading, and says nothing if there is no such thing. */
void results_show_beam(const struct study *study, struct sheet *sheet);
void results_show_warnings(const struct study *study, struct sheet *sheet);
void results_show_signal(const struct study *study, struct sheet *sheet);
void results_show_tables(const struct study *study, struct sheet *sheet);
void results_show_simplifications(const struct study *study, struct sheet *sheet);

void results_print(const struct study *study, FILE *file);

/* A new object. */
json_t *results_json(const struct study *study);

/* One HTML page with the tables and the plots, which needs no other file and no script. */
void results_write_page(const struct study *study, FILE *page);

#define FOR_SELECTIONS(study, selection)                                                     \
    for (enum selection selection = SELECTION_BIT0; (selection) < SELECTIONS; (selection)++) \
        if (selection_text(study, selection))

static inline struct figure figure_acceptance(const struct study *study, enum decay_channel channel)
{
    return figure_share(study->counts.accepted[LOAD_ISOLATED][channel].count,
                        study->counts.measured[channel].drawn);
}

/* Of the events in acceptance, those in which no track decays in flight. */
static inline struct figure figure_survival(const struct study *study, enum decay_channel channel)
{
    return figure_share(study->counts.surviving[LOAD_ISOLATED][channel].count,
                        study->counts.accepted[LOAD_ISOLATED][channel].count);
}

static inline struct figure figure_pion_share(const struct study *study, enum decay_channel channel)
{
    const struct measurements *measured = &study->counts.measured[channel];
    return figure_share(measured->taken_for_pions, measured->judged);
}

/* Of pi pi0 in acceptance, those that have a missing mass from that source. */
static inline struct figure figure_mass_measured(const struct study *study, enum mass_source source)
{
    return figure_share(study->counts.measured[DECAY_PI_PI0].mass2[source].count,
                        study->counts.accepted[LOAD_ISOLATED][DECAY_PI_PI0].count);
}

static inline struct figure figure_unjudged(const struct study *study)
{
    return figure_share(study->counts.events_unjudged, study->counts.events);
}
