/* The trigger's life cycle, at either level: plan, start, supervise, drain, stop. Main thread only.
 *
 * With ports or the card it is live, and its poll loops run on the planned cores. With neither it is offline:
 * no loop runs, and the caller brings the packets and their times. */
#pragma once

#include "common/base/error.h"
#include "common/frame_ring/stages.h"
#include "pcap-replay/feed.h"
#include "rt-config/thread.h"
#include "trigger/links/links.h"
#include "trigger/needs.h"
#include "trigger/summary.h"

struct logged_event;

struct trigger_config {
    const struct settings *settings;
    const struct geometry *geometry;
    struct value_list ports;
    double speed;              /* below 1 stretches frames and deadlines; 0 for an input without times */
    unsigned cores_for_others; /* CPU workers leave these, beside the one for housekeeping */
    FILE *spill_lines;         /* gets a JSON line as each spill ends; may be NULL, as every pointer below */

    /* L0 */
    const char *card;        /* the name of the smart card, which takes the place of ports */
    int (*start_card)(void); /* called once the cores are planned */
    bool counts_cycles;
    struct frame_stages *stages;
    const char *rings_path; /* a CSV of every event */
    const char *record_path;
    size_t record_buffer_bytes;

    /* L0 offline: these get each MTP and, in place of `rings_path`, each event. */
    void (*take_answer)(void *context, uint16_t spill, int64_t now_ns, const uint8_t *mtp, size_t length);
    void (*take_event)(void *context, const struct logged_event *event);
    void *context;

    /* L1 */
    const char *events_path, *tracks_path;
    unsigned threads; /* offline: that share a batch on the CPU */
};

/* The first member of a level's own struct. */
struct trigger {
    const struct level_steps *steps;
    struct trigger_config config;
    unsigned queues;
    struct trigger_shape shape; /* L0 settles `on_gpu` once it is open */
    char why_no_gpu[256];       /* live, if `auto` has fallen to the CPU; else empty */
    struct port *ports[VALUE_LIST_MAX];
    struct link_states links;
    struct rt_crew *crew;
    const struct mep_sources *sources; /* L1's senders, once the level is open */
    const char *device;                /* what judges, once the level is open */
    uint64_t spills;                   /* that have ended */
    bool input_has_gaps;               /* offline: it is a recording that missed packets */

    /* Until a packet has been used. */
    bool has_used_packet;
    struct strays strays;
    int64_t next_look_ns;
    unsigned last_cause;  /* from unusable_cause() */
    uint64_t causes_told; /* a bit for each */
};

struct task_list {
    size_t count;
    struct rt_task task[RT_TASKS_MAX];
};

/* What a level does at each step of the life cycle, in their order. */
struct level_steps {
    enum level level;
    size_t bytes; /* of its struct, which starts zeroed */
    int (*open)(struct trigger *trigger);
    int (*prepare)(struct trigger *trigger, unsigned cores); /* slow work, before packets can come */
    uint16_t (*udp_port)(const struct settings *settings);   /* the first, by which a NIC steers */
    int (*start)(struct trigger *trigger, struct task_list *tasks);

    int (*receive)(struct trigger *trigger, const struct tape_packet *packet); /* offline only */
    int (*pass_time)(struct trigger *trigger, int64_t until_ns); /* after the last of those; may be NULL */
    bool (*tend)(struct trigger *trigger); /* the work that is not real-time; false if there was none */
    bool (*must_stop)(struct trigger *trigger);
    int (*offer_settings)(struct trigger *trigger, const struct settings *settings);
    struct books (*books)(struct trigger *trigger);

    int (*drain)(struct trigger *trigger);
    bool (*is_drained)(struct trigger *trigger);
    void (*summarise)(struct trigger *trigger, struct trigger_summary *summary);
    int (*close)(struct trigger *trigger, int status, const struct trigger_summary *summary);
};

static inline bool trigger_is_live(const struct trigger *trigger)
{
    return trigger->config.ports.count || trigger->config.card;
}

/* trigger_stop() must follow, whatever this returns. */
int trigger_start(struct trigger **started, const struct level_steps *level,
                  const struct trigger_config *config);

/* Live: does the work that is not real-time, or naps for a millisecond. False once the GPU or a file has
 * failed and the spill has ended. */
bool trigger_supervise(struct trigger *trigger);

/* Offline: receives one lap of a tape. `feed` tops it up, and may be NULL if it does not stream. */
int trigger_play(struct trigger *trigger, struct tape *tape, struct feed *feed);

/* Their menu and physics apply from the next spill, in place of any that still wait for it. */
static inline int trigger_offer_settings(struct trigger *trigger, const struct settings *settings)
{
    return trigger->steps->offer_settings(trigger, settings);
}

/* Judges what has been received, and frees the trigger. `status` is the caller's, and is returned unless it
 * is 0 and something here failed. The caller passes `summary` to summary_free(). */
int trigger_stop(struct trigger *trigger, int status, struct trigger_summary *summary);
