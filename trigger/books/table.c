#include "trigger/books/table.h"

// clang-format off
#define AT(field) .offset = offsetof(struct books, field)
#define KEYED(field) .name = #field, AT(field), .key = #field
#define BY_SENDER(field) AT(field), .senders = COUNT_OF((struct books){0}.field)
#define METRIC(name, text) .metric = (name), .help = (text)

/* At L0 every fault is a label of its unit's metric. */
#define L0_FAULT(of, reason, how_grave, text) \
    .name = (reason), .unit = #of, .gravity = (how_grave), .what = (text), .is_labelled = true, \
    METRIC("faulty_" #of "_total", "Those with something wrong, by reason.")
#define TOLD(of, reason, how_grave, text) AT(of##_##reason), L0_FAULT(of, #reason, how_grave, #of " " text)
#define LOSS(of, reason, text) {TOLD(of, reason, COUNTS_LOSS, text), .key = #of "_" #reason}
#define PACKET_GRAVITY(fate) (PACKET_FATE_IS_LOSS(fate) ? COUNTS_LOSS : COUNTS_ROUTINE)
#define L0_PACKETS(fate, reason) \
    {L0_FAULT(packets, reason, PACKET_GRAVITY(fate), "packets not used: " reason), AT(packets[fate]), \
     .group = "packets", .key = (reason)},

static const struct counter_row l0_table[] = {
    {"in", .sum = books_packets_offered, .group = "packets", .key = "in",
     METRIC("packets_total", "Packets that reached the ports.")},
    {L0_FAULT(packets, "port_drops", COUNTS_LOSS, "packets dropped by the port"), AT(port_drops),
     .group = "packets", .key = "port_drops"},
    {L0_FAULT(packets, "port_errors", COUNTS_LOSS, "packets that the NIC found damaged or too long"), AT(port_errors),
     .group = "packets", .key = "port_errors"},
    {"used", AT(packets[PACKET_USED]), .group = "packets", .key = "used"},
    UNUSED_PACKET_FATES(L0_PACKETS)
    {KEYED(hits_in), METRIC("hits_total", "Hits in the events built.")},
    {KEYED(events_in), METRIC("events_total", "Events built.")},
    {"events_unjudged", .sum = books_events_unjudged, .key = "events_unjudged"},
    {"events_shed", .sum = books_events_shed, .key = "events_shed"},
    {KEYED(frames_answered), METRIC("frames_total", "Frames answered.")},
    LOSS(frames, incomplete, "lacked a board's data"),
    LOSS(frames, missing, "had not come by their deadline"),
    LOSS(frames, skipped, "before the first to come got no answer"),
    {TOLD(frames, stale, COUNTS_FAULT, "came after their answer (has the sender the same --speed?)"), .key = "frames_stale"},
    LOSS(frames, shed, "were shed under overload"),
    LOSS(frames, overflowed, "had more events than an MTP holds"),
    LOSS(frames, unsound, "had a board that was out of time or short of hits"),
    LOSS(frames, suspect, "were judged, but on data found unsound since, or too late"),
    LOSS(frames, uncovered, "held noise too long for one primitive to cover"),
    {KEYED(frames_overdue)},
    {KEYED(events_judged), METRIC("events_judged_total", "Events that got a verdict in time.")},
    {KEYED(events_rejected), METRIC("events_rejected_total", "Judged events with no menu bit.")},
    LOSS(events, incomplete, "were unjudged for want of a board's data"),
    LOSS(events, too_large, "were too large to judge"),
    LOSS(events, timed_out, "were not judged by their deadline"),
    LOSS(events, unsound, "were unjudged, as a board was unsound"),
    LOSS(events, stale, "came after their frame's answer"),
    {TOLD(events, shed, COUNTS_LOSS, "were shed under overload")},
    LOSS(events, overflowed, "found no room in their MTP"),
    {L0_FAULT(events, "unmapped_hits", COUNTS_ROUTINE, "events had hits on channels that the geometry lacks"),
     AT(events_with_unmapped_hits), .key = "events_with_unmapped_hits"},
    LOSS(frames, overfull, "had more raw hits than the builder holds"),
    LOSS(slices, bad_block, "had a block that does not fit, or lacked a header, an epoch or the reference"),
    LOSS(slices, bad_word, "had a word of no known kind"),
    LOSS(slices, board_error, "had a board's error flag"),
    LOSS(slices, wild, "had times that nothing bears out"),
    {TOLD(slices, unmapped, COUNTS_ROUTINE, "were of sources that the geometry lacks"), .key = "slices_unmapped"},
    LOSS(hits, outside, "lay outside their slice (see tel62_slots, trb3_window_ns and slices_overlap)"),
    LOSS(hits, untimed, "had no time"),
    {TOLD(hits, unmapped, COUNTS_ROUTINE, "were on channels that the geometry lacks"), .key = "hits_unmapped"},
    {KEYED(hits_masked)},
    {KEYED(hits_narrow)},
    {KEYED(hits_dark)},
    {KEYED(rings), METRIC("rings_total", "Rings in the judged events.")},
    {KEYED(chokes), METRIC("chokes_total", "Times that choke was raised.")},
    {KEYED(mtps_delayed)},
    {L0_FAULT(answers, "unsent", COUNTS_LOSS, "answers could not be sent"), AT(mtps_unsent), .key = "mtps_unsent"},
    {TOLD(bursts, cut, COUNTS_LOSS, "lacked their end"), .key = "bursts_cut"},
    {"lacking", BY_SENDER(lacking), .key = "frames_lacking_board", .what = "frames lacked data of board"},
    {"unsound", BY_SENDER(unsound), .key = "frames_unsound_board", .what = "frames had unsound data of board"},
    {0},
};

/* At L1 every fate is a label of its unit's metric. */
#define L1_FATE(of, text, fate, field) \
    .name = (fate), AT(field), .group = #of, .is_labelled = true, METRIC("l1_" #of "_total", text)
#define L1_PACKET(fate, field) L1_FATE(packets, "Packets that reached the ports, by their fate.", fate, field)
#define L1_PACKETS(fate, reason) \
    {L1_PACKET(reason, packets[fate]), .key = (reason), .omits_zero = true, .gravity = PACKET_GRAVITY(fate), \
     .what = (fate) == PACKET_UNKNOWN_BOARD ? "packets not used: " reason " (see --sources)" \
                                            : "packets not used: " reason},
#define L1_FRAGMENTS(fate) L1_FATE(fragments, "Fragments, by their fate.", #fate, fragments_##fate), .key = #fate
#define L1_EVENTS(fate, reason) \
    {L1_FATE(events, "Events, by their fate.", reason, events[fate]), .key = (reason), \
     .gravity = (fate) >= MEP_INCOMPLETE ? COUNTS_LOSS : COUNTS_ROUTINE, \
     .what = (fate) == MEP_MISTIMED ? "events were kept unjudged: " reason " (if all, see straw_timestamp_offset)" \
           : (fate) == MEP_UNDECODABLE ? "events were kept unjudged: " reason " (if all, see straw_t0_ns)" \
           : (fate) == MEP_SHED ? "events were shed under overload" \
           : (fate) >= MEP_INCOMPLETE ? "events were kept unjudged: " reason : NULL},

static const struct counter_row l1_table[] = {
    {"in", AT(packets_in), .group = "packets", .key = "in"},
    {L1_PACKET("port_drops", port_drops), .gravity = COUNTS_LOSS, .what = "packets dropped by the port"},
    {L1_PACKET("port_errors", port_errors), .gravity = COUNTS_LOSS,
     .what = "packets that the NIC found damaged or too long"},
    {L1_PACKET("used", packets[PACKET_USED]), .key = "used"},
    UNUSED_PACKET_FATES(L1_PACKETS)
    {"in", AT(fragments_in), .group = "fragments", .key = "in"},
    {L1_FRAGMENTS(built)},
    {L1_FRAGMENTS(duplicate), .what = "fragments came again"},
    {L1_FRAGMENTS(conflicting), .gravity = COUNTS_LOSS, .what = "fragments came again with other content"},
    {L1_FRAGMENTS(late), .what = "fragments came after their event had left"},
    {"flagged", AT(fragments_flagged), .what = "fragments had a board's error flag, and were used"},
    {"in", AT(events_in), .group = "events", .key = "in"},
    MEP_FATES(L1_EVENTS)
    {"lacking", BY_SENDER(lacking), .key = "events_lacking", .what = "events lacked the fragment of"},
    {KEYED(fragments_flagged)},
    {KEYED(events_absent), .gravity = COUNTS_LOSS, .what = "events were skipped by every board",
     METRIC("l1_events_absent_total", "Events that every board skipped.")},
    {KEYED(bursts_cut), .gravity = COUNTS_LOSS, .what = "bursts lacked their start or their end",
     METRIC("l1_bursts_cut_total", "Bursts without their start or end.")},
    {KEYED(hits_unmapped), .what = "hits were on channels that the geometry lacks",
     METRIC("l1_hits_unmapped_total", "RICH hits on channels that the geometry lacks.")},
    {KEYED(straw_hits_unmapped), .what = "straw hits were on channels that straw_map leaves unconnected",
     METRIC("l1_straw_hits_unmapped_total", "Straw hits on channels that the map leaves unconnected.")},
    {KEYED(bursts_misfit), .gravity = COUNTS_LOSS,
     .what = "bursts did not fit the geometry, so their verdicts are unsound: check --geometry",
     METRIC("l1_bursts_misfit_total", "Bursts that did not fit the geometry.")},
    {KEYED(events_lost_earlier), .gravity = COUNTS_LOSS, .what = "events were already missing from the input"},
    {KEYED(faults_earlier), .gravity = COUNTS_LOSS,
     .what = "bursts, packets or fragments of the input were already cut, lost or unsound"},
    {KEYED(events_stored), METRIC("l1_events_stored_total", "Events written to the file.")},
    {KEYED(events_unstored), .gravity = COUNTS_LOSS, .what = "events could not be written",
     METRIC("l1_events_unstored_total", "Events that could not be written.")},
    {KEYED(events_outside_run), .omits_zero = true, .what = "events were not kept, as the run was stopped"},
    {KEYED(port_drops)},
    {KEYED(port_errors)},
    {0},
};
// clang-format on

const struct counter_row *const counter_table[] = {[LEVEL_L0] = l0_table, [LEVEL_L1] = l1_table};
