/* The live trigger, put together from its parts. `run`, `demo` and `trigger` share it. Main thread only. */
#pragma once

#include "cli/command.h"
#include "common/base/output.h"
#include "dpdk-rx/meter.h"
#include "gpu-pipe/live/pipe.h"
#include "trigger/l0/datapath.h"
#include "trigger/l0/recording.h"
#include "trigger/l0/watch.h"
#include "trigger/monitor/monitor.h"
#include "trigger/monitor/status_line.h"

/* The settings that both commands offer as flags. */
#define TRIGGER_SETTING_FLAGS                                                                      \
    "geometry", "finder", "backend", "mode", "gpus", "workers", "mtu", "cores", "priority", "eal", \
        "monitor", "monitor_ip", "monitor_port"

#define PATH_NAMES "dpdk|smart-nic"
enum path { PATH_DPDK, PATH_SMART_NIC };

#define PATH_HELP "who unpacks the packets: this host, or the card of 'sim nic'"
#define CYCLES_HELP "count the host's cycles an event, in polls that did work"

struct trigger_config {
    const struct settings *settings;
    const struct geometry *geometry;
    enum path path;
    int (*start_card)(void); /* called once the cores are planned; may be NULL */
    bool counts_cycles;
    /* With none and no card, no thread starts, and the caller drives trigger/l0/offline.h. */
    struct value_list ports;
    double speed;
    unsigned cores_for_others; /* CPU workers leave these, beside the one for housekeeping */
    const char *rings_path;    /* a CSV of every event; NULL for none */
    FILE *spill_lines;         /* gets a JSON line as each spill ends; may be NULL, as the next */
    struct frame_stages *stages;
    const char *record_path; /* NULL for no recording */
    size_t record_buffer_bytes;
};

struct trigger {
    struct trigger_config config;
    unsigned queues;
    struct frame_ring *rings[QUEUES_MAX];
    struct pipe *pipe;
    struct port *ports[VALUE_LIST_MAX];
    struct card *card;
    struct datapath *datapath;
    struct meter meters[QUEUES_MAX + 1]; /* the receivers', and last the transmitter's */
    struct rt_crew *crew;

    struct queue ring_log;
    struct output rings_csv;
    struct recording *recording;
    struct watch *watch;
    struct monitor *monitor; /* NULL unless the settings ask for it */
    struct status_line status_line;
    int64_t next_reading_ns;
    const char *card_outage; /* NULL while the card runs */

    struct settings *settings_by_slot; /* whose menus the pipe holds */
    unsigned newest_slot;              /* the one in force, or the one that waits for the next spill */

    uint64_t spills;
    struct books books; /* up to the last spill's end; after trigger_stop(), in all */
};

/* Starts the threads, which then wait for traffic. trigger_stop() must follow, whatever this returns. */
int trigger_start(struct trigger *trigger, const struct trigger_config *config);

/* Does the work that is not real-time, or naps for a millisecond. False once the GPU or the rings' file has
 * failed and the spill has ended. */
bool trigger_supervise(struct trigger *trigger);

/* The menu of `settings` applies from the next spill, in place of any that still waits for it. */
int trigger_offer_menu(struct trigger *trigger, const struct settings *settings, const struct menu *menu);

/* Those of the present spill, or between spills the last one's. */
const struct settings *trigger_settings(const struct trigger *trigger);

/* Answers what has been received, and ends everything. `status` is the caller's, and is returned unless it is
 * 0 and something here failed. If the trigger ran, *summary is a new object; otherwise NULL. */
int trigger_stop(struct trigger *trigger, int status, json_t **summary);
