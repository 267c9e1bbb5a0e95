#include "pcap-replay/verdict.h"

#include "common/base/clock.h"
#include "common/base/text.h"

#include <math.h>
#include <stdarg.h>

void failures_add(struct failures *failures, const char *kind, bool is_loss, const char *format, ...)
{
    assert(failures->count < COUNT_OF(failures->failure));
    struct failure *failure = &failures->failure[failures->count++];
    failure->kind = kind;
    failures->is_loss |= is_loss;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->text, sizeof(failure->text), format, arguments);
    va_end(arguments);
}

void failures_add_answers(struct failures *failures, const struct replay_result *result)
{
    if (result->frames_answered != result->frames_sent)
        failures_add(failures, "missing", true, "answers were missing: %s of %s",
                     count_text(result->frames_sent - result->frames_answered),
                     count_text(result->frames_sent));
    if (result->frames_late)
        failures_add(failures, "late", true, "answers were late: %s took over %g ms%s",
                     count_text(result->frames_late), result->late_ns / 1e6,
                     replay_kept_up(result) ? "" : ", and the sender itself fell behind");
    if (result->frames_unjudged || result->primitives_unjudged)
        failures_add(failures, "unjudged", true, "answers were unjudged: frames %s, events %s",
                     count_text(result->frames_unjudged), count_text(result->primitives_unjudged));
    if (result->answers_unexpected)
        failures_add(failures, "unexpected", true,
                     "answers were unexpected: %s duplicate, %s out of order, %s malformed or for no frame",
                     count_text(result->answers_duplicate), count_text(result->answers_out_of_order),
                     count_text(result->answers_unexpected - result->answers_duplicate -
                                result->answers_out_of_order));
}

enum budget replay_budget(const struct replay_result *result)
{
    if (!result->frames_sent || result->late_ns != LATE_NS)
        return BUDGET_NOT_TESTED;
    return result->frames_late || result->frames_answered != result->frames_sent ? BUDGET_MISSED : BUDGET_MET;
}

void replay_print_budget(FILE *file, const struct replay_result *result)
{
    fprintf(file, "The %g ms budget was ", LATE_NS / 1e6);
    if (!result->frames_sent) {
        fputs("not tested: no answers were awaited.", file);
    } else if (replay_budget(result) == BUDGET_NOT_TESTED) {
        fprintf(file, "not tested: time was stretched %g times, so an answer was allowed %g ms.",
                (double)result->late_ns / LATE_NS, result->late_ns / 1e6);
    } else if (replay_budget(result) == BUDGET_MISSED) {
        fprintf(file, "missed: of %s answers, %s came late and %s never came.",
                count_text(result->frames_sent), count_text(result->frames_late),
                count_text(result->frames_sent - result->frames_answered));
    } else {
        fprintf(file, "met by all %s answers, at %s packets a second%s.", count_text(result->frames_sent),
                count_text(llround(replay_packets_per_s(result))),
                result->frames_unjudged || result->primitives_unjudged ? ", but not all held a verdict" : "");
    }
}

void replay_print_slowest(FILE *file, const struct replay_result *result)
{
    fprintf(file, "The slowest answer took %.1f us: frame %s of spill %u, %.3f ms into it by detector time.",
            result->latency.max_ns / 1e3, count_text(result->slowest.frame), result->slowest.spill + 1,
            result->slowest.frame * FRAME_NS / 1e6);
}
