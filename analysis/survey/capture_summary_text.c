#include "analysis/survey/capture_summary.h"
#include "analysis/survey/mep_events.h"

enum { FLOWS_SHOWN = 16 };

static void print_percentiles(const char *label, const struct histogram *times)
{
    printf("%-13sp50 %.3f us, p99 %.3f, p99.9 %.3f, p99.999 %.3f, max %.3f\n", label,
           histogram_percentile_ns(times, 50) / 1e3, histogram_percentile_ns(times, 99) / 1e3,
           histogram_percentile_ns(times, 99.9) / 1e3, histogram_percentile_ns(times, 99.999) / 1e3,
           times->max_ns / 1e3);
}

static void print_times(const struct survey *survey)
{
    if (survey->first_time[0])
        printf("Time         %.6f s from %s\n", (double)survey->duration_ns / NS_PER_S, survey->first_time);
    if (survey->duration_ns) {
        printf("Rate         %.1f packets/s, %.3f Mbit/s\n", survey->packets_per_s, survey->bits_per_s / 1e6);
        print_percentiles("Packet gaps", &survey->packet_gaps);
    }
    if (survey->counts.untimed || survey->counts.backwards)
        printf("Timestamps   %ju missing, %ju going back; each such packet counts as coming with the one "
               "before it\n",
               survey->counts.untimed, survey->counts.backwards);
}

static void print_frames(const struct survey *survey)
{
    const struct frame_tally *frames = &survey->frames;
    if (!frames->count)
        return;
    printf("Frames       %ju, of which %ju incomplete; %ju more absent; gaps: %ju; spills: %ju\n",
           frames->count, frames->incomplete, frames->absent, frames->gaps, frames->spills);
    if (frames->unsound || frames->suspect || frames->wild || frames->spills_cut)
        printf("             %ju with an unsound board, %ju suspect, %ju more numbered out of place; spills "
               "that lack their end: %ju\n",
               frames->unsound, frames->suspect, frames->wild, frames->spills_cut);
    for (uint32_t boards = frames->unsound_boards; boards; boards &= boards - 1)
        printf("Unsound      board %d is out of time, or short of hits\n", __builtin_ctz(boards));
    printf("Events       %ju, %.3f MHz in detector time\n", survey->events, survey->event_rate_hz / 1e6);
}

static void print_answers(const struct answers *answers)
{
    if (!answers_are_captured(answers))
        return;
    printf("Answers      %ju frames answered, %ju of them after 1 ms; %ju unanswered; %ju MTPs unmatched\n",
           answers->answered, answers->late, answers->frames - answers->answered, answers->unmatched);
    if (!answers->latency.count)
        return;
    print_percentiles("Latency", &answers->latency);
    puts("             " SURVEY_LATENCY_IS);
}

static void print_ignored(const struct survey *survey)
{
    static const char *const advice[PACKET_FATE_COUNT] = {
        [PACKET_FOREIGN] = " (not sent to the boards' ports: see --udp-port and --ip)",
        [PACKET_BAD_CHECKSUM] = " (see --fix-checksums, if the capture was taken on the sender)",
        [PACKET_UNKNOWN_BOARD] = " (see --geometry and --source-id)",
    };
    for (int fate = CAPTURE_USED + 1; fate < CAPTURE_FATES; fate++) {
        if (!survey->counts.fate[fate])
            continue;
        printf("Ignored      packets %s: %ju", capture_fate_names[fate].phrase, survey->counts.fate[fate]);
        if (fate == CAPTURE_CUT)
            printf(", from packet %ju (capture with tcpdump -s 0)", survey->counts.first_cut);
        putchar('\n');
    }
    for (int fate = PACKET_USED + 1; fate < PACKET_FATE_COUNT; fate++)
        if (survey->fates[fate])
            printf("Ignored      datagrams counted as %s: %ju%s\n", packet_fate_name(fate),
                   survey->fates[fate], advice[fate] ? advice[fate] : "");
    for (int fate = PACKET_USED + 1; fate < PACKET_FATE_COUNT; fate++)
        if (survey->live_fates[fate])
            printf("Files only   board datagrams that a live port would drop as %s: %ju\n",
                   packet_fate_name(fate), survey->live_fates[fate]);
}

static void print_senders(const struct survey *survey)
{
    if (survey->sender_count)
        printf("\n%-12s %6s %5s %12s\n", "Format", "Source", "Board", "Packets");
    for (size_t i = 0; i < survey->sender_count; i++) {
        const struct survey_sender *sender = &survey->sender[i];
        printf("%-12s   0x%02x %5u %12ju %12ju %s", content_names[sender->content].name, sender->source,
               sender->sub_id, sender->packets, sender->items, content_names[sender->content].items);
        if (sender->frames_incomplete)
            printf("; frames that lack its data: %ju", sender->frames_incomplete);
        putchar('\n');
    }
}

static void print_flows(const struct flows *flows)
{
    if (flows->count)
        printf("\n%-12s %12s %14s  %s\n", "Format", "Datagrams", "Payload bytes", "Flow");
    for (const struct flow *flow = flows->flow; flow < flows->flow + MIN(flows->count, FLOWS_SHOWN); flow++)
        printf("%-12s %12ju %14ju  %s > %s\n", content_names[flow->key.content].name, flow->datagrams,
               flow->payload_bytes, endpoint_text(&flow->key.from, flow->key.from_port).text,
               endpoint_text(&flow->key.to, flow->key.to_port).text);
    if (flows->count > FLOWS_SHOWN)
        printf("and %zu smaller flows, which --json lists\n", flows->count - FLOWS_SHOWN);
    if (flows->unlisted_datagrams)
        printf("and %ju datagrams of flows past the first %d\n", flows->unlisted_datagrams, FLOWS_MAX);
}

void survey_print(const struct survey *survey)
{
    const uint64_t *whole = survey->datagrams;
    printf("Link type    %s\n", survey->link_name);
    printf("Packets      %ju\n", survey->counts.packets);
    printf("UDP          %ju datagrams; whole: %ju board stream, %ju MEP, %ju MTP, %ju other\n",
           survey->counts.udp_datagrams, whole[CONTENT_BOARD_STREAM], whole[CONTENT_MEP], whole[CONTENT_MTP],
           whole[CONTENT_OTHER]);
    print_times(survey);
    print_frames(survey);
    mep_events_print(&survey->meps);
    print_answers(&survey->answers);
    print_ignored(survey);
    print_senders(survey);
    print_flows(&survey->flows);
}
