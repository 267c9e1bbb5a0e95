/* The software levels, put together from their parts: MEPs in, accepted events to a file. */
#pragma once

#include "formats/accepted/reader.h"
#include "trigger/l1/burst_files.h"
#include "trigger/l1/displays.h"
#include "trigger/l1/farm.h"
#include "trigger/trigger.h"

extern const struct level_steps level1_steps;

struct level1 {
    struct trigger trigger;
    struct mep_sources sources;
    struct farm *farm;
    unsigned workers;
    struct monitor *monitor; /* NULL unless the settings ask for it */
    struct burst_files files;
    struct books earlier;     /* of the farms before this one */
    struct line_totals lines; /* this and the next: up to the last spill's end */
    struct books books;
};

/* Gives the settings for the stored events that follow the reader's MEP_ITEM_SETTINGS. They may differ from
 * the run's in [menu], [physics] and [l0tp]; the rest of them is not used. */
typedef int level1_follow_fn(const void *context, const struct mep_reader *reader, struct settings *settings);

/* Offline: receives a file of MEPs, or of accepted events. What the latter lacks goes into the books. */
int level1_read_file(struct level1 *level1, const char *path, level1_follow_fn *follow, const void *context);

/* Fails, with the likely cause, if the input at `path` has made no event. */
int level1_check_any_event(struct level1 *level1, const char *path);
