#include "analysis/survey/summary.h"

#include <arpa/inet.h>

static const struct {
    const char *name, *items;
} contents[CONTENTS] = {
    [CONTENT_BOARD_STREAM] = {"board_stream", "hits"},
    [CONTENT_MEP] = {"mep", "fragments"},
    [CONTENT_MTP] = {"mtp", "primitives"},
    [CONTENT_OTHER] = {"other", NULL},
};

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer(count));
}

static json_t *rate_json(double amount, double duration_ns)
{
    return duration_ns > 0 ? json_real(amount * NS_PER_S / duration_ns) : json_null();
}

static json_t *time_json(int64_t time_ns)
{
    struct tm date;
    char seconds[32];
    if (!time_ns)
        return json_null();
    strftime(seconds, sizeof(seconds), "%FT%T", gmtime_r(&(time_t){time_ns / NS_PER_S}, &date));
    return json_sprintf("%s.%09lldZ", seconds, time_ns % NS_PER_S);
}

static json_t *endpoint_json(const struct in6_addr *address, uint16_t port)
{
    char text[INET6_ADDRSTRLEN];
    if (IN6_IS_ADDR_V4MAPPED(address))
        return json_sprintf("%s:%u", inet_ntop(AF_INET, &address->s6_addr32[3], text, sizeof(text)), port);
    return json_sprintf("[%s]:%u", inet_ntop(AF_INET6, address, text, sizeof(text)), port);
}

static json_t *flows_json(const struct flows *flows)
{
    json_t *list = json_array();
    for (const struct flow *flow = flows->flow; flow < flows->flow + flows->count; flow++) {
        json_t *row = json_pack("{so so ss}", "from", endpoint_json(&flow->key.from, flow->key.from_port),
                                "to", endpoint_json(&flow->key.to, flow->key.to_port), "content",
                                contents[flow->key.content].name);
        set_count(row, "datagrams", flow->datagrams);
        set_count(row, "payload_bytes", flow->payload_bytes);
        json_array_append_new(list, row);
    }
    return list;
}

static json_t *boards_json(const struct survey *survey, const struct settings *settings)
{
    json_t *list = json_array();
    for (int content = 0; content < CONTENT_OTHER; content++)
        for (unsigned id = 0; id <= UINT16_MAX; id++) {
            unsigned source = id >> 8, board = id & 0xff;
            const struct survey_sender *sender = &survey->sender[content][source][board];
            bool is_ours = content == CONTENT_BOARD_STREAM && source == settings->network.source_id &&
                           board < BOARDS_MAX;
            uint64_t incomplete = is_ours ? survey->frames.incomplete_by_board[board] : 0;
            if (!sender->packets && !incomplete)
                continue;
            json_t *row =
                json_pack("{ss si si}", "content", contents[content].name, "source", source, "board", board);
            set_count(row, "packets", sender->packets);
            set_count(row, contents[content].items, sender->items);
            if (is_ours)
                set_count(row, "frames_incomplete", incomplete);
            json_array_append_new(list, row);
        }
    return list;
}

static json_t *frames_json(const struct survey_frames *frames)
{
    json_t *object = json_object();
    set_count(object, "count", frames->count);
    set_count(object, "spills", frames->spills);
    set_count(object, "incomplete", frames->incomplete);
    set_count(object, "absent", frames->absent);
    set_count(object, "gaps", frames->gaps);
    set_count(object, "events", frames->events);
    json_object_set_new(object, "event_rate_hz", rate_json(frames->events, frames->count * FRAME_NS));
    return object;
}

static json_t *ignored_json(const struct survey *survey)
{
    json_t *packets = json_object(), *datagrams = json_object(), *live = json_object();
    for (int fate = CAPTURE_USED + 1; fate < CAPTURE_FATES; fate++)
        if (survey->counts.fate[fate])
            set_count(packets, capture_fate_names[fate].key, survey->counts.fate[fate]);
    for (int fate = PACKET_USED + 1; fate < PACKET_FATE_COUNT; fate++) {
        if (counter_read(&survey->fates[fate]))
            set_count(datagrams, packet_fate_name(fate), counter_read(&survey->fates[fate]));
        if (survey->live_fates[fate])
            set_count(live, packet_fate_name(fate), survey->live_fates[fate]);
    }
    return json_pack("{so so so}", "packets", packets, "datagrams", datagrams, "by_a_live_port", live);
}

static void add_answers(json_t *summary, const struct answers *answers)
{
    json_t *object = json_object();
    set_count(object, "answered", answers->answered);
    set_count(object, "unanswered", answers->frames - answers->answered);
    set_count(object, "late", answers->late);
    set_count(object, "unmatched", answers->unmatched);
    json_object_set_new(summary, "answers", object);
    if (!answers->latency.count)
        return;
    json_object_set_new(summary, "latency_us", histogram_json_us(&answers->latency));
    json_object_set_new(summary, "latency_is",
                        json_string("from the timestamp of a frame's last board packet to that of its MTP"));
}

static void add_times(json_t *summary, const struct survey *survey)
{
    /* Between the first packet and the last there is one gap fewer than packets. */
    const struct capture_counts *counts = &survey->counts;
    double gaps = survey->packet_gaps.count, packet_bits = 8.0 * survey->wire_bytes / (gaps + 1);
    json_object_set_new(summary, "first_time", time_json(survey->first_time_ns));
    json_object_set_new(summary, "duration_s", json_real((double)survey->duration_ns / NS_PER_S));
    json_object_set_new(summary, "packets_per_s", rate_json(gaps, survey->duration_ns));
    json_object_set_new(summary, "bits_per_s", rate_json(gaps * packet_bits, survey->duration_ns));
    json_object_set_new(summary, "packet_gap_us",
                        survey->duration_ns ? histogram_json_us(&survey->packet_gaps) : json_null());
    set_count(summary, "packets_untimed", counts->untimed);
    set_count(summary, "packets_backwards", counts->backwards);
}

json_t *survey_json(const struct survey *survey, const struct settings *settings)
{
    json_t *summary = json_pack("{ss}", "link_type", survey->link_name), *datagrams = json_object();
    set_count(summary, "packets", survey->counts.packets);
    set_count(summary, "udp_datagrams", survey->counts.udp_datagrams);
    for (int content = 0; content < CONTENTS; content++)
        set_count(datagrams, contents[content].name, survey->datagrams[content]);
    json_object_set_new(summary, "whole_datagrams", datagrams);
    add_times(summary, survey);
    json_object_set_new(summary, "ignored", ignored_json(survey));
    if (survey->counts.first_cut)
        set_count(summary, "first_cut_packet", survey->counts.first_cut);
    json_object_set_new(summary, "frames", frames_json(&survey->frames));
    if (survey->datagrams[CONTENT_MEP])
        json_object_set_new(summary, "mep_events", summary_mep_events_json(&survey->meps));
    if (survey->answers.frames && survey->answers.answered + survey->answers.unmatched)
        add_answers(summary, &survey->answers);
    json_object_set_new(summary, "boards", boards_json(survey, settings));
    json_object_set_new(summary, "flows", flows_json(&survey->flows));
    set_count(summary, "datagrams_of_unlisted_flows", survey->flows.unlisted_datagrams);
    return summary;
}
