/* L0, put together from its parts: board packets in, one MTP a frame out. */
#pragma once

#include "dpdk-rx/meter.h"
#include "gpu-pipe/live/pipe.h"
#include "trigger/l0/datapath.h"
#include "trigger/l0/helpers.h"
#include "trigger/l0/recording.h"
#include "trigger/l0/watch.h"
#include "trigger/monitor/monitor.h"
#include "trigger/monitor/status_line.h"
#include "trigger/runs/burst_csv.h"
#include "trigger/trigger.h"

extern const struct level_steps level0_steps;

struct level0 {
    struct trigger trigger;
    struct frame_ring *frame_rings[QUEUES_MAX];
    struct raw_builder *raw_builder; /* NULL for the board stream */
    struct geometry finder_geometry;
    struct pipe *pipe;
    unsigned pipe_tasks; /* for each queue */
    struct card *card;
    struct datapath *datapath;
    struct datapath_totals earlier; /* of those before it */
    uint64_t earlier_card_outages;
    bool cuts_beam;                      /* a continuous one, for a rebuild; the stream cannot tell */
    struct meter meters[QUEUES_MAX + 2]; /* the receivers', the transmitter's and the framer's */
    struct queue event_log;
    struct burst_csv rings_csv;
    uint64_t events_before_file, events_before_spill;
    struct recording *recording;
    struct watch *watch;     /* NULL offline on the CPU, where there is nothing to watch */
    struct monitor *monitor; /* NULL unless the settings ask for it */
    struct status_line status_line;
    int64_t next_reading_ns;
    const char *card_outage; /* NULL while the card runs */

    struct settings settings_by_slot[MENU_SLOTS]; /* whose menus the pipe holds */
    unsigned newest_slot; /* the one in force, or the one that waits for the next spill */

    struct books books; /* up to the last spill's end */

    /* Offline: see offline.h. */
    int64_t offline_now_ns;
    struct helpers *helpers;
    bool may_run_ahead;
    struct queue moments; /* that the intakes have passed and the answerer has not */
};

/* Those of the present spill, or between spills the last one's. */
const struct settings *level0_settings(const struct level0 *level0);
