#include "pcap-replay/result.h"

#include "common/base/clock.h"

double replay_pace(const struct replay_result *result)
{
    return (double)result->sent.planned_ns / MAX(result->sent.elapsed_ns, 1);
}

double replay_packets_per_s(const struct replay_result *result)
{
    return (double)result->sent.packets * NS_PER_S / MAX(result->sent.elapsed_ns, 1);
}

bool replay_kept_up(const struct replay_result *result)
{
    const struct histogram *error = &result->sent.error;
    return error->max_ns <= result->late_ns && histogram_percentile_ns(error, 50) <= result->late_ns / 10;
}

bool replay_shows_loss(const struct replay_result *result)
{
    return result->frames_answered != result->frames_sent || result->frames_late || result->frames_unjudged ||
           result->primitives_unjudged || result->answers_unexpected;
}

json_t *replay_json(const struct replay_result *result)
{
    const struct sending *sent = &result->sent;
    json_t *object =
        json_pack("{sI sI sf sf sf sb so}", "packets_sent", (json_int_t)sent->packets, "bytes_sent",
                  (json_int_t)sent->bytes, "elapsed_s", (double)sent->elapsed_ns / NS_PER_S, "packets_per_s",
                  replay_packets_per_s(result), "drift_us", (sent->elapsed_ns - sent->planned_ns) / 1e3,
                  "kept_up", replay_kept_up(result), "pacing_error_us",
                  sent->error.count ? histogram_json_us(&sent->error) : json_null());
    json_t *spills = json_array(), *by_rings = json_array();
    for (const struct replay_spill *spill = result->spill; spill < result->spill + result->spills; spill++)
        json_array_append_new(spills, json_pack("{sI sf sf sf}", "frames", (json_int_t)spill->frames_sent,
                                                "p50", spill->p50_ns / 1e3, "p99_9", spill->p99_9_ns / 1e3,
                                                "max", spill->max_ns / 1e3));
    for (int rings = 0; rings < PRIMITIVE_RING_CLASSES; rings++)
        json_array_append_new(by_rings, json_integer(result->primitives_by_rings[rings]));
#define COUNT(field) #field, (json_int_t)result->field
    json_object_update_new(
        object,
        json_pack("{sI sI sI sI sI sI sI sI sI so sf so so}", COUNT(frames_sent), COUNT(frames_answered),
                  "frames_unanswered", (json_int_t)(result->frames_sent - result->frames_answered),
                  COUNT(frames_late), COUNT(frames_unjudged), COUNT(answers_unexpected),
                  COUNT(answers_duplicate), COUNT(answers_out_of_order), COUNT(primitives_unjudged),
                  "primitives_by_rings", by_rings, "budget_us", result->late_ns / 1e3, "latency_us",
                  histogram_json_us(&result->latency), "spills", spills));
    return object;
}
