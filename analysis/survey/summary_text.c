#include "analysis/survey/summary.h"
#include "common/base/json.h"

#include <string.h>

enum { FLOWS_SHOWN = 16 };

static void label(const char *name)
{
    printf("%-13s", name);
}

static void print_percentiles(const char *name, const json_t *us)
{
    label(name);
    printf("p50 %.3f us, p99 %.3f, p99.9 %.3f, p99.999 %.3f, max %.3f\n", number_at(us, "p50"),
           number_at(us, "p99"), number_at(us, "p99_9"), number_at(us, "p99_999"), number_at(us, "max"));
}

static void print_totals(const json_t *summary)
{
    const json_t *whole = json_object_get(summary, "whole_datagrams");
    label("Link type");
    puts(text_at(summary, "link_type"));
    label("Packets");
    printf("%lld\n", count_at(summary, "packets"));
    label("UDP");
    printf("%lld datagrams; whole: %lld board stream, %lld MEP, %lld MTP, %lld other\n",
           count_at(summary, "udp_datagrams"), count_at(whole, "board_stream"), count_at(whole, "mep"),
           count_at(whole, "mtp"), count_at(whole, "other"));
}

static void print_times(const json_t *summary)
{
    if (text_at(summary, "first_time")) {
        label("Time");
        printf("%.6f s from %s\n", number_at(summary, "duration_s"), text_at(summary, "first_time"));
    }
    if (number_at(summary, "duration_s") > 0) {
        label("Rate");
        printf("%.1f packets/s, %.3f Mbit/s\n", number_at(summary, "packets_per_s"),
               number_at(summary, "bits_per_s") / 1e6);
        print_percentiles("Packet gaps", json_object_get(summary, "packet_gap_us"));
    }
    if (count_at(summary, "packets_untimed") || count_at(summary, "packets_backwards")) {
        label("Timestamps");
        printf("%lld missing, %lld going back; each such packet counts as coming with the one before it\n",
               count_at(summary, "packets_untimed"), count_at(summary, "packets_backwards"));
    }
}

static void print_frames(const json_t *frames)
{
    if (!count_at(frames, "count"))
        return;
    label("Frames");
    printf("%lld, of which %lld incomplete; %lld more absent; gaps: %lld; spills: %lld\n",
           count_at(frames, "count"), count_at(frames, "incomplete"), count_at(frames, "absent"),
           count_at(frames, "gaps"), count_at(frames, "spills"));
    label("Events");
    printf("%lld, %.3f MHz in detector time\n", count_at(frames, "events"),
           number_at(frames, "event_rate_hz") / 1e6);
}

static void print_answers(const json_t *summary)
{
    const json_t *answers = json_object_get(summary, "answers");
    if (!answers)
        return;
    label("Answers");
    printf("%lld frames answered, %lld of them after 1 ms; %lld unanswered; %lld MTPs unmatched\n",
           count_at(answers, "answered"), count_at(answers, "late"), count_at(answers, "unanswered"),
           count_at(answers, "unmatched"));
    if (!text_at(summary, "latency_is"))
        return;
    print_percentiles("Latency", json_object_get(summary, "latency_us"));
    label("");
    puts(text_at(summary, "latency_is"));
}

static const char *datagram_advice(const char *fate)
{
    if (!strcmp(fate, packet_fate_name(PACKET_FOREIGN)))
        return " (not sent to the boards' ports: see --udp-port)";
    return !strcmp(fate, packet_fate_name(PACKET_UNKNOWN_BOARD)) ? " (see --geometry and --source-id)" : "";
}

static void print_ignored(const json_t *summary)
{
    const json_t *ignored = json_object_get(summary, "ignored");
    for (int fate = 0; fate < CAPTURE_FATES; fate++) {
        long long packets = count_at(json_object_get(ignored, "packets"), capture_fate_names[fate].key);
        if (!packets)
            continue;
        label("Ignored");
        printf("packets %s: %lld", capture_fate_names[fate].phrase, packets);
        if (fate == CAPTURE_CUT)
            printf(", from packet %lld (capture with tcpdump -s 0)", count_at(summary, "first_cut_packet"));
        putchar('\n');
    }
    const char *fate;
    json_t *count;
    json_object_foreach (json_object_get(ignored, "datagrams"), fate, count) {
        label("Ignored");
        printf("datagrams counted as %s: %lld%s\n", fate, json_integer_value(count), datagram_advice(fate));
    }
    json_object_foreach (json_object_get(ignored, "by_a_live_port"), fate, count) {
        label("Files only");
        printf("board datagrams that a live port would drop as %s: %lld\n", fate, json_integer_value(count));
    }
}

static void print_boards(const json_t *boards)
{
    if (json_array_size(boards))
        printf("\n%-12s %6s %5s %12s\n", "Format", "Source", "Board", "Packets");
    for (size_t i = 0; i < json_array_size(boards); i++) {
        const json_t *board = json_array_get(boards, i);
        printf("%-12s   0x%02llx %5lld %12lld", text_at(board, "content"), count_at(board, "source"),
               count_at(board, "board"), count_at(board, "packets"));
        for (const char *const *items = (const char *[]){"hits", "fragments", "primitives", NULL}; *items;
             items++)
            if (json_object_get(board, *items))
                printf(" %12lld %s", count_at(board, *items), *items);
        if (count_at(board, "frames_incomplete"))
            printf("; frames that lack its data: %lld", count_at(board, "frames_incomplete"));
        putchar('\n');
    }
}

static void print_flows(const json_t *summary)
{
    const json_t *flows = json_object_get(summary, "flows");
    size_t count = json_array_size(flows);
    if (count)
        printf("\n%-12s %12s %14s  %s\n", "Format", "Datagrams", "Payload bytes", "Flow");
    for (size_t i = 0; i < MIN(count, FLOWS_SHOWN); i++) {
        const json_t *flow = json_array_get(flows, i);
        printf("%-12s %12lld %14lld  %s > %s\n", text_at(flow, "content"), count_at(flow, "datagrams"),
               count_at(flow, "payload_bytes"), text_at(flow, "from"), text_at(flow, "to"));
    }
    if (count > FLOWS_SHOWN)
        printf("and %zu smaller flows, which --json lists\n", count - FLOWS_SHOWN);
    if (count_at(summary, "datagrams_of_unlisted_flows"))
        printf("and %lld datagrams of flows past the first %d\n",
               count_at(summary, "datagrams_of_unlisted_flows"), FLOWS_MAX);
}

void survey_print(const json_t *summary)
{
    print_totals(summary);
    print_times(summary);
    print_frames(json_object_get(summary, "frames"));
    summary_print_mep_events(json_object_get(summary, "mep_events"));
    print_answers(summary);
    print_ignored(summary);
    print_boards(json_object_get(summary, "boards"));
    print_flows(summary);
}
