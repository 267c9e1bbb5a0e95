/* The software levels, put together from their parts. `run`, `trigger` and `bench` share it. Main thread
 * only.
 */
#pragma once

#include "cli/command.h"
#include "common/base/output.h"
#include "formats/accepted/store.h"
#include "pcap-replay/feed.h"
#include "trigger/l1/farm.h"
#include "trigger/l1/metrics.h"

#define LEVEL_NAMES "l0|l1"
enum level { LEVEL_L0, LEVEL_L1 };

#define LEVEL_HELP "l0: board packets to primitives; l1: MEPs through L1 and L2 to a file"
#define TRACKS_HELP "l1: write every event's tracks, L2 quantities and fate"

struct level1_config {
    const struct settings *settings;
    const struct geometry *geometry;
    struct value_list ports;   /* with none no thread starts, and the caller offers the input to the farm */
    double speed;              /* 0 for an input without times */
    unsigned cores_for_others; /* the workers leave these, beside the one for housekeeping */
    unsigned threads;          /* without ports: that share a batch on the CPU */
    const char *events_path;   /* may be NULL, as the next two */
    const char *csv_path;
    FILE *spill_lines;
};

struct level1 {
    struct level1_config config;
    struct mep_sources sources;
    struct port *ports[VALUE_LIST_MAX];
    struct farm *farm;
    struct rt_crew *crew;
    struct farm_monitor *monitor; /* NULL unless the settings ask for it */

    struct store *store;
    const struct settings *stored_settings;
    struct output csv;
    int64_t store_ns; /* of processor time */

    uint64_t spills;
    json_t *lines;          /* the events of each line of the menu, by its name */
    struct mep_books books; /* this and the next: after level1_stop() */
    struct farm_effort effort;
};

/* Refuses a .mep, or a file of accepted events, as the place for a CSV: one forgotten flag must not cost a
 * run's data. */
int level1_check_csv_path(const char *path);

/* level1_stop() must follow, whatever this returns. */
int level1_start(struct level1 *level1, const struct level1_config *config);

/* Writes what has been judged, or naps for a millisecond. False once the GPU or a file has failed and the
 * spill has ended. */
bool level1_supervise(struct level1 *level1);

/* Judges what has been received, and ends everything. `status` is the caller's, and is returned unless it is
 * 0 and something here failed. If the levels ran, *summary is a new object; otherwise NULL. */
int level1_stop(struct level1 *level1, int status, json_t **summary);

/* That summary in words. */
void level1_print(FILE *file, const json_t *summary);

/* Prints it, unless it is NULL, and releases it: as JSON on standard output, or in words on standard error.
 */
void level1_report(json_t *summary, bool as_json);

/* Offers one lap of a tape. `feed` tops it up, and may be NULL if it does not stream. */
int level1_offer_tape(struct level1 *level1, struct tape *tape, struct feed *feed);

/* The levels on `reading->path`: a capture or a file of MEPs. */
int level1_offline(struct level1_config config, const struct feed_config *reading, bool as_json);
