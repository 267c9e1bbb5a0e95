/* What a run of the trigger came to, for people and for programs. */
#pragma once

#include "common/base/lines.h"
#include "common/event/burst.h"
#include "rt-config/threads_report.h"
#include "trigger/books/table.h"
#include "trigger/unusable.h"

#define PATH_NAMES "dpdk|smart-nic"
enum packet_path { PATH_DPDK, PATH_SMART_NIC };

/* The events that L2's lines admitted. They go by name, since a reload may move a line. Zeroed is empty. */
struct line_totals {
    size_t count;
    struct line_total {
        char name[MENU_NAME_BYTES];
        uint64_t events;
    } * line;
};

struct trigger_summary {
    bool ran; /* if not, all else is zero */
    enum level level;
    enum backend backend;
    double speed;
    unsigned queues;
    uint64_t spills;
    struct burst_id last_burst;
    struct books books;
    struct rt_threads threads;
    char unusable[UNUSABLE_TEXT_BYTES]; /* why, if packets came and none was used; else empty */
    uint64_t link_outages;
    bool input_has_gaps;
    struct dropped_lines dropped_lines; /* these two are for the caller to fill */
    bool lost_spill_lines;

    /* L0 */
    char device[256], finder[64];
    enum pipe_mode mode;
    struct menu_names bits;
    json_t *card; /* as from card_json(); NULL without the card */
    uint64_t card_outages;
    bool has_cycles, has_recording;
    double receive_cycles, answer_cycles; /* an event */
    struct recorded {
        uint64_t packets, missed;
        int write_errno; /* that ended it early; or 0 */
    } recorded;

    /* L1 */
    struct mep_sources sources;
    struct line_totals lines;
    struct farm_effort {
        int64_t unpack_ns, judge_ns, store_ns; /* of processor time; judging includes waiting for a GPU */
    } effort;
};

#define RECORDING_TOO_SLOW "raise --record-buffer, or use a faster disk"

/* Whether anything was lost or left unjudged: in the books, or in what the run read or wrote. */
bool summary_shows_loss(const struct trigger_summary *summary);

void summary_free(struct trigger_summary *summary);

/* Each gives a new object. The second has the names of L0's lines, by their bits. */
json_t *summary_json(const struct trigger_summary *summary);
json_t *summary_bit_names(const struct menu_names *names);

/* What ran where; and that with the books and the result. Each line begins with a label. */
void summary_print_setup(FILE *file, const struct trigger_summary *summary);
void summary_print(FILE *file, const struct trigger_summary *summary);
