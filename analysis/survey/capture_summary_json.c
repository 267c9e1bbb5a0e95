#include "analysis/survey/capture_summary.h"
#include "analysis/survey/mep_events.h"

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer(count));
}

static json_t *flows_json(const struct flows *flows)
{
    json_t *list = json_array();
    for (const struct flow *flow = flows->flow; flow < flows->flow + flows->count; flow++) {
        json_t *row =
            json_pack("{ss ss ss}", "from", endpoint_text(&flow->key.from, flow->key.from_port).text, "to",
                      endpoint_text(&flow->key.to, flow->key.to_port).text, "content",
                      content_names[flow->key.content].name);
        set_count(row, "datagrams", flow->datagrams);
        set_count(row, "payload_bytes", flow->payload_bytes);
        json_array_append_new(list, row);
    }
    return list;
}

static json_t *senders_json(const struct survey *survey)
{
    json_t *list = json_array();
    for (size_t i = 0; i < survey->sender_count; i++) {
        const struct survey_sender *sender = &survey->sender[i];
        json_t *row = json_pack("{ss si si}", "content", content_names[sender->content].name, "source",
                                sender->source, "board", sender->sub_id);
        set_count(row, "packets", sender->packets);
        set_count(row, content_names[sender->content].items, sender->items);
        if (sender->is_our_board)
            set_count(row, "frames_incomplete", sender->frames_incomplete);
        json_array_append_new(list, row);
    }
    return list;
}

static json_t *frames_json(const struct survey *survey)
{
    const struct frame_tally *frames = &survey->frames;
    json_t *object = json_object();
    set_count(object, "count", frames->count);
    set_count(object, "spills", frames->spills);
    set_count(object, "incomplete", frames->incomplete);
    set_count(object, "unsound", frames->unsound);
    set_count(object, "suspect", frames->suspect);
    set_count(object, "wild", frames->wild);
    set_count(object, "spills_cut", frames->spills_cut);
    set_count(object, "absent", frames->absent);
    set_count(object, "gaps", frames->gaps);
    set_count(object, "events", survey->events);
    json_object_set_new(object, "event_rate_hz",
                        frames->count ? json_real(survey->event_rate_hz) : json_null());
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
    json_object_set_new(summary, "latency_is", json_string(SURVEY_LATENCY_IS));
}

static void add_times(json_t *summary, const struct survey *survey)
{
    bool lasts = survey->duration_ns;
    json_object_set_new(summary, "first_time",
                        survey->first_time[0] ? json_string(survey->first_time) : json_null());
    json_object_set_new(summary, "duration_s", json_real((double)survey->duration_ns / NS_PER_S));
    json_object_set_new(summary, "packets_per_s", lasts ? json_real(survey->packets_per_s) : json_null());
    json_object_set_new(summary, "bits_per_s", lasts ? json_real(survey->bits_per_s) : json_null());
    json_object_set_new(summary, "packet_gap_us",
                        lasts ? histogram_json_us(&survey->packet_gaps) : json_null());
    set_count(summary, "packets_untimed", survey->counts.untimed);
    set_count(summary, "packets_backwards", survey->counts.backwards);
}

json_t *survey_json(const struct survey *survey)
{
    json_t *summary = json_pack("{ss}", "link_type", survey->link_name), *datagrams = json_object();
    set_count(summary, "packets", survey->counts.packets);
    set_count(summary, "udp_datagrams", survey->counts.udp_datagrams);
    for (int content = 0; content < CONTENTS; content++)
        set_count(datagrams, content_names[content].name, survey->datagrams[content]);
    json_object_set_new(summary, "whole_datagrams", datagrams);
    add_times(summary, survey);
    json_object_set_new(summary, "ignored", ignored_json(survey));
    if (survey->counts.first_cut)
        set_count(summary, "first_cut_packet", survey->counts.first_cut);
    json_object_set_new(summary, "frames", frames_json(survey));
    if (survey->datagrams[CONTENT_MEP])
        json_object_set_new(summary, "mep_events", mep_events_json(&survey->meps));
    if (answers_are_captured(&survey->answers))
        add_answers(summary, &survey->answers);
    json_object_set_new(summary, "boards", senders_json(survey));
    json_object_set_new(summary, "flows", flows_json(&survey->flows));
    set_count(summary, "datagrams_of_unlisted_flows", survey->flows.unlisted_datagrams);
    return summary;
}
