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
#include "trigger/runs/runs.h"
#include "trigger/summary.h"

struct logged_event;

struct trigger_config {
    const struct settings *settings;
    const struct geometry *geometry;
    struct value_list ports;
    double speed;              /* below 1 stretches frames and deadlines; 0 for an input without times */
    unsigned cores_for_others; /* CPU workers leave these, beside the one for housekeeping */
    FILE *spill_lines;         /* gets a JSON line as each spill ends; may be NULL, as every pointer below */
    struct runs *runs;         /* open. The paths below are its patterns */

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

    /* Offline: that share the work on the CPU. With 0, L0 gives each answer before it takes another packet.
     */
    unsigned threads;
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
    struct rt_plan plan;
    struct rt_crew *crew;
    bool is_rebuilding;
    struct runs *runs, own_runs;
    int failure; /* of a file; it ends the run after the present spill */
    char failure_text[1024];
    const struct mep_sources *sources; /* L1's senders, once the level is open */
    const char *device;                /* what judges, once the level is open */
    uint64_t spills;                   /* that have ended */
    int64_t spill_ended_ns, pause_ns;  /* live: the last one's end, and the pause before it; or 0 */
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
    size_t bytes;                                            /* of its struct, which starts zeroed */
    int (*open)(struct trigger *trigger);                    /* its files */
    int (*build)(struct trigger *trigger);                   /* all that depends on the geometry */
    int (*prepare)(struct trigger *trigger, unsigned cores); /* slow work, before packets can come */
    uint16_t (*udp_port)(const struct settings *settings);   /* the first, by which a NIC steers */
    int (*start)(struct trigger *trigger, struct task_list *tasks);

    int (*receive)(struct trigger *trigger, const struct tape_packet *packet); /* offline only */
    int (*pass_time)(struct trigger *trigger, int64_t until_ns); /* after the last of those; may be NULL */
    bool (*tend)(struct trigger *trigger); /* the work that is not real-time; false if there was none */
    bool (*has_failed)(struct trigger *trigger);
    uint64_t (*spills_begun)(struct trigger *trigger);
    /* Their menu and physics apply from a spill that has not begun, in place of any that still wait for it.
     */
    int (*offer_settings)(struct trigger *trigger, const struct settings *settings, uint64_t *from_spill);
    struct books (*books)(struct trigger *trigger);

    int (*drain)(struct trigger *trigger);
    bool (*is_drained)(struct trigger *trigger);
    void (*summarise)(struct trigger *trigger, struct trigger_summary *summary);
    void (*dismantle)(struct trigger *trigger); /* undoes as much as was built, prepared and started */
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

/* Live: whether no spill is under way, or due by the last pause. */
bool trigger_is_at_rest(struct trigger *trigger);

/* Live: builds all but the ports and the files anew, for settings and a geometry that then take the place of
 * the config's. What comes meanwhile is lost, and counted. If it fails, the trigger goes on with the old
 * geometry and `old_settings`, or else stops. */
int trigger_rebuild(struct trigger *trigger, const struct settings *settings, const struct geometry *geometry,
                    const struct settings *old_settings);

/* For the levels. The first gives the next spill its numbers, if it has begun and the last has ended. The
 * second prints the line, and releases it; its times are of clock_ns(). The third takes the status of a file.
 */
bool trigger_begin_spill(struct trigger *trigger);
void trigger_end_spill(struct trigger *trigger, json_t *line, int64_t began_ns, int64_t ended_ns);
void trigger_note_failure(struct trigger *trigger, int status);

/* Judges what has been received, and frees the trigger. `status` is the caller's, and is returned unless it
 * is 0 and something here failed. The caller passes `summary` to summary_free(). */
int trigger_stop(struct trigger *trigger, int status, struct trigger_summary *summary);
