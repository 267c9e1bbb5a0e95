#include "bench/chain/account.h"

#include "common/base/text.h"
#include "dpdk-rx/port.h"
#include "pcap-replay/summary.h"

#include <stdlib.h>

/* An event counts as processed or unjudged only once its primitive has reached the sender. One that the menu
 * rejected has no primitive, so the trigger's own count is taken for those. */
struct account account_of(const struct chain_result *result)
{
    const struct replay_result *replay = &result->replay;
    const struct spill_tally *truth = &result->truth;
    struct account account = {.processed = result->trigger.books.events_rejected,
                              .unjudged = replay->primitives_unjudged,
                              .overflowed = result->trigger.books.events_overflowed};
    for (int rings = 0; rings < PRIMITIVE_RING_CLASSES; rings++)
        account.processed += replay->primitives_by_rings[rings];
    account.lost = truth->sent - truth->empty - truth->merged - account.processed - account.unjudged -
                   account.overflowed;
    account.rate_hz =
        truth->sent / (replay->frames_sent * FRAME_NS / NS_PER_S) * result->speed * replay_pace(replay);
    account.nothing_lost = !account.lost && !account.unjudged && !replay->frames_late &&
                           !replay->answers_unexpected && replay->frames_answered == replay->frames_sent &&
                           !summary_shows_loss(&result->trigger) &&
                           account.rate_hz >= 0.999 * result->beam_rate_hz * result->speed;
    return account;
}

json_t *account_json(const struct chain_result *result)
{
    json_t *object = replay_json(&result->replay);
    struct account account = account_of(result);
    json_object_update_new(object, json_pack("{sf sf sI}", "speed", result->speed, "rate_hz", account.rate_hz,
                                             "events_sent", (json_int_t)result->truth.sent));
    if (result->trigger.ran) {
        json_object_update_missing_new(object, summary_json(&result->trigger));
        json_object_update_new(
            object,
            json_pack("{sI sI sI sI sI sI sb}", "events_processed", (json_int_t)account.processed,
                      "events_empty", (json_int_t)result->truth.empty, "events_merged",
                      (json_int_t)result->truth.merged, "events_unjudged", (json_int_t)account.unjudged,
                      "events_overflowed", (json_int_t)account.overflowed, "events_lost",
                      (json_int_t)account.lost, "nothing_lost", account.nothing_lost));
    }
    if (result->card.ran)
        json_object_set_new(object, "card_model", nic_report_json(&result->card));
    if (result->stages.measured)
        json_object_set_new(object, "stages_us", stages_json(&result->stages));
    return object;
}

void account_print(FILE *file, const struct chain_config *config, const struct chain_result *result)
{
    const struct spill_tally *truth = &result->truth;
    struct account account = account_of(result);
    fprintf(file, "Chain     boards model -> DPDK %s -> %s -> primitives%s\n",
            config->port ? config->port : "memif",
            config->idle                     ? "idle responder"
            : config->path == PATH_SMART_NIC ? "card model -> trigger"
                                             : "trigger",
            config->port && port_name_is_pci(config->port) ? "" : " (a virtual port: no wire, no NIC)");
    if (result->trigger.ran)
        summary_print_setup(file, &result->trigger);
    fprintf(file, "Beam      %g MHz at speed %g: %s events a second achieved\n", result->beam_rate_hz / 1e6,
            result->speed, count_text(llround(account.rate_hz)));
    if (result->trigger.ran)
        fprintf(file, "Events    %s sent = %s processed + %s empty + %s merged + %s unjudged + %s%s lost\n",
                count_text(truth->sent), count_text(account.processed), count_text(truth->empty),
                count_text(truth->merged), count_text(account.unjudged + account.overflowed),
                account.lost < 0 ? "-" : "", count_text(llabs(account.lost)));
    replay_print_answers(file, &result->replay);
    if (result->stages.measured)
        stages_print(file, &result->stages);
    if (result->card.ran && config->with_stages)
        nic_report_print(file, &result->card);
    if (!result->trigger.ran)
        return;
    fprintf(file, "Result    %s\n",
            account.nothing_lost ? "nothing lost"
                                 : "EVENTS WERE LOST, UNJUDGED OR LATE, OR THE RATE WAS NOT HELD");
    books_print_causes(file, &result->trigger.books, NULL);
}
