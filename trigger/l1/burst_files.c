#include "trigger/l1/burst_files.h"

#include "formats/csv/geometry_csv.h"
#include "formats/csv/straw_map_csv.h"
#include "trigger/l1/candidates_csv.h"

#include <stdlib.h>

static struct stored_losses losses_in(const struct books *books)
{
    struct stored_losses losses = {{
        [LOSS_SHED] = books->events[MEP_SHED],
        [LOSS_ABSENT] = books->events_absent,
        [LOSS_BURSTS_CUT] = books->bursts_cut,
        [LOSS_PACKETS] = books->port_drops + books->port_errors,
        [LOSS_CONFLICTS] = books->fragments_conflicting,
        [LOSS_BURSTS_MISFIT] = books->bursts_misfit,
    }};
    for (enum packet_fate fate = 0; fate < PACKET_FATE_COUNT; fate++)
        losses.count[LOSS_PACKETS] += PACKET_FATE_IS_LOSS(fate) ? books->packets[fate] : 0;
    return losses;
}

static struct stored_losses losses_of_file(const struct burst_files *files, const struct books *books)
{
    struct stored_losses losses = losses_in(books);
    for (enum stored_loss loss = 0; loss < STORED_LOSS_COUNT; loss++)
        losses.count[loss] += files->inherited.count[loss] - files->before.count[loss];
    losses.count[LOSS_BURSTS_CUT] += files->bursts_cut_by_run;
    return losses;
}

static int open_store(struct burst_files *files, const struct books *books)
{
    files->stored_settings = NULL;
    files->before = losses_in(books);
    files->bursts_cut_by_run = 0;
    return store_open(&files->store, run_file_next(&files->events, files->trigger->runs),
                      pattern_has(files->events.pattern, 'b'));
}

static int close_store(struct burst_files *files, const struct books *books)
{
    int status = store_close(files->store, losses_of_file(files, books));
    files->store = NULL;
    return status;
}

int burst_files_open(struct burst_files *files, struct trigger *trigger)
{
    const char *events = trigger->config.events_path, *tracks = trigger->config.tracks_path;
    files->trigger = trigger;
    files->events.pattern = events;
    files->tracks = (struct burst_csv){.file.pattern = tracks,
                                       .columns = candidates_csv_columns(),
                                       .burst_leads = true,
                                       .is_live = trigger_is_live(trigger)};
    if (events && output_is_stdout(events))
        return FAIL(EUSAGE, "accepted events go to a file: name one, as in -o accepted.mep");
    int status = events && !pattern_has_any(events) ? open_store(files, &(struct books){0}) : 0;
    /* Only now can two spellings of a new name be seen to be one file. */
    if (!status && events && tracks && is_same_file(tracks, events))
        return FAIL(EUSAGE, "%s is named twice, and would be overwritten", tracks);
    return status ? status : burst_csv_open(&files->tracks, trigger->runs);
}

void burst_files_begin(struct burst_files *files, const struct books *books)
{
    struct trigger *trigger = files->trigger;
    struct mep_deal deal = mep_deal_of(&trigger->config.settings->farm, 1);
    if (!files->stored_before)
        files->account = (struct stored_burst){.share = deal.share, deal.shares, deal.events_log2};
    files->account.id = trigger->runs->now;
    files->has_burst = false;
    if (trigger->failure)
        return;
    trigger_note_failure(trigger, burst_csv_begin_spill(&files->tracks, trigger->runs));
    if (files->events.pattern && trigger->runs->is_taken && !files->store)
        trigger_note_failure(trigger, open_store(files, books));
    if (files->store && trigger->runs->is_taken)
        run_file_mention(&files->events, trigger->runs);
}

static void store_maps(struct store *store, const struct trigger_config *config)
{
    char *csv = geometry_text(config->geometry);
    store_geometry(store, csv);
    free(csv);
    if (!config->settings->straws.map)
        return;
    csv = straw_map_text(config->settings->straws.map);
    store_straw_map(store, csv);
    free(csv);
}

static void introduce_burst(struct burst_files *files, const struct settings *settings)
{
    if (!files->stored_settings)
        store_maps(files->store, &files->trigger->config);
    if (settings != files->stored_settings)
        store_settings(files->store, files->stored_settings = settings);
    if (!files->has_burst)
        store_burst(files->store, STORED_BURST, &files->account);
    files->has_burst = true;
}

static void stamp(struct stored_burst *account, const struct mep_event *event)
{
    uint32_t last_place = (1U << account->deal_events_log2) - 1, place = event->number & last_place;
    uint32_t turn = (event->number >> account->deal_events_log2) / account->shares;
    if (turn >= STORED_STAMPS / 2 || (place && place != last_place) || mep_fate_is_unjudged(event->fate))
        return;
    struct stored_stamp *stamp = &account->stamps[2 * turn + !!place];
    if (!stamp->timestamp) /* numbers wrap */
        *stamp = (struct stored_stamp){event->number, event->timestamp};
}

void burst_files_write(struct burst_files *files, const struct farm_batch *batch, struct books *own_books)
{
    const bool is_taken = files->trigger->runs->is_taken;
    burst_csv_write(&files->tracks, files->trigger->runs, batch->text, batch->text_bytes);
    if (!files->events.pattern)
        return;
    int64_t start_ns = clock_thread_ns();
    if (is_taken && files->store)
        introduce_burst(files, batch->settings);
    for (const struct mep_event *event = batch->events; event < batch->events + batch->count; event++) {
        if (files->account.shares > 1)
            stamp(&files->account, event);
        if (event->fate != MEP_REJECTED)
            counter_add(!is_taken                                          ? &own_books->events_outside_run
                        : files->store && store_event(files->store, event) ? &own_books->events_stored
                                                                           : &own_books->events_unstored,
                        1);
    }
    files->store_ns += clock_thread_ns() - start_ns;
}

static void store_end(struct burst_files *files, const struct farm_burst *burst)
{
    struct stored_burst *account = &files->account;
    bool is_live = trigger_is_live(files->trigger);
    introduce_burst(files, burst->settings);
    files->bursts_cut_by_run += burst->is_cut_by_run;
    if (files->stored_before)
        return; /* the rejected events are not known any more */
    account->saw_end = burst->saw_end;
    account->first_event = burst->first_event;
    account->last_event = burst->last_event;
    account->events = burst->books.events_in;
    account->start_utc_ns = is_live ? clock_utc_ns(burst->first_ns) : 0;
    account->end_utc_ns = is_live ? clock_utc_ns(burst->last_ns) : 0;
    store_burst(files->store, STORED_BURST_END, account);
}

void burst_files_end(struct burst_files *files, const struct farm_burst *burst, const struct books *books)
{
    if (files->store && files->trigger->runs->is_taken)
        store_end(files, burst);
    burst_files_settle(files, books);
    if (files->store && trigger_is_live(files->trigger))
        store_checkpoint(files->store, losses_of_file(files, books));
}

void burst_files_settle(struct burst_files *files, const struct books *books)
{
    struct trigger *trigger = files->trigger;
    if (files->store && run_file_is_over(&files->events, trigger->runs))
        trigger_note_failure(trigger, close_store(files, books));
    trigger_note_failure(trigger, burst_csv_settle(&files->tracks, trigger->runs, 0));
}

void burst_files_forget_geometry(struct burst_files *files, const struct books *books)
{
    if (files->store && files->stored_settings)
        trigger_note_failure(files->trigger, close_store(files, books));
}

bool burst_files_have_failed(const struct burst_files *files)
{
    return (files->store && store_has_failed(files->store)) || burst_csv_has_failed(&files->tracks);
}

int burst_files_close(struct burst_files *files, const struct books *books, int status)
{
    status = burst_csv_close(&files->tracks, status);
    if (books) {
        int stored = close_store(files, books);
        return stored ? stored : status;
    }
    store_discard(files->store);
    files->store = NULL;
    return status;
}
