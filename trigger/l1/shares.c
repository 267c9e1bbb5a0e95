#include "trigger/l1/shares.h"

#include "common/base/error.h"
#include "formats/accepted/store.h"
#include "formats/mep/sources.h"

#include <stdlib.h>
#include <string.h>

struct joining {
    const struct shares_config *config;
    struct joined_shares *joined;
    FILE *lacks;
    struct store *store;
    const char *path_of_share[SHARES_MAX];
    bool has_burst, has_figures, lacks_figures;

    /* Of the first file. */
    struct stored_burst first;
    struct settings settings;
    char *geometry, *straw_map;

    struct stored_stamp stamps[SHARES_MAX * STORED_STAMPS];
    size_t stamp_count;
};

static char *copy_of(const char *text)
{
    return text ? memcpy(allocate(strlen(text) + 1, 1), text, strlen(text)) : NULL;
}

static bool differ(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "") != 0;
}

static int take_settings(struct joining *joining, const struct mep_reader *reader)
{
    static struct settings own;
    own = *joining->config->defaults;
    if (settings_take_stored(&own, reader->settings.text, SCOPE_EVENTS))
        return FAIL(EINVAL, "the settings stored in %s: %s", reader->path, error_message());
    own.detector.geometry[0] = own.straws.straw_map[0] = '\0'; /* hosts may keep the same under other names */
    if (joining->geometry) {
        const char *key = differ(joining->geometry, reader->geometry.text) ? "geometry"
                          : differ(joining->straw_map, reader->straw_map.text)
                              ? "straw_map"
                              : settings_first_difference(&joining->settings, &own);
        return key ? FAIL(EINVAL, "%s was judged with another '%s' than the shares before it", reader->path,
                          key)
                   : 0;
    }
    joining->settings = own;
    joining->geometry = copy_of(reader->geometry.text ? reader->geometry.text : "");
    joining->straw_map = copy_of(reader->straw_map.text);
    if (!joining->store)
        return 0;
    store_geometry(joining->store, joining->geometry);
    store_straw_map(joining->store, joining->straw_map ? joining->straw_map : "");
    store_settings_text(joining->store, &reader->names, reader->settings.text);
    return 0;
}

static int take_burst(struct joining *joining, const struct mep_reader *reader)
{
    const struct stored_burst *own = &reader->burst, *first = &joining->first;
    if (own->share >= own->shares || own->deal_events_log2 > 8)
        return FAIL(EINVAL, "%s: its record of the burst is damaged", reader->path);
    if (!joining->has_burst) {
        joining->first = *own;
        joining->joined->burst = (struct stored_burst){own->id, .shares = 1, own->deal_events_log2};
        if (joining->store)
            store_burst(joining->store, STORED_BURST, &joining->joined->burst);
    }
    joining->has_burst = true;
    if (!joining->config->ignores_numbers &&
        (own->id.run != first->id.run || own->id.burst != first->id.burst))
        return FAIL(EINVAL,
                    "%s has burst %u of run %u, not %u of run %u. Choose one with --burst, or give "
                    "--any-numbers if its host was out of step",
                    reader->path, own->id.burst, own->id.run, first->id.burst, first->id.run);
    if (own->shares != first->shares || own->deal_events_log2 != first->deal_events_log2)
        return FAIL(EINVAL, "%s was dealt with another --share or deal_events than the shares before it",
                    reader->path);
    if (joining->path_of_share[own->share])
        return FAIL(EINVAL, "%s has the same share as %s, or several bursts: choose one with --burst",
                    reader->path, joining->path_of_share[own->share]);
    joining->path_of_share[own->share] = reader->path;
    return 0;
}

static void take_event(struct joining *joining, const struct mep_event *event)
{
    joining->joined->events_stored++;
    joining->joined->events_unjudged += mep_fate_is_unjudged(event->fate);
    if (joining->store)
        store_event(joining->store, event);
}

static void take_figures(struct joining *joining, const struct stored_burst *own)
{
    struct stored_burst *all = &joining->joined->burst;
    bool is_first = !joining->has_figures;
    joining->has_figures = true;
    all->first_event = is_first ? own->first_event : MIN(all->first_event, own->first_event);
    all->start_utc_ns = is_first ? own->start_utc_ns : MIN(all->start_utc_ns, own->start_utc_ns);
    all->last_event = MAX(all->last_event, own->last_event);
    all->end_utc_ns = MAX(all->end_utc_ns, own->end_utc_ns);
    all->events += own->events;
    all->saw_end |= own->saw_end;
    for (const struct stored_stamp *stamp = own->stamps; stamp < own->stamps + STORED_STAMPS; stamp++)
        if (stamp->timestamp && joining->stamp_count < COUNT_OF(joining->stamps))
            joining->stamps[joining->stamp_count++] = *stamp;
}

/* Absent events and cut bursts are counted anew, for the whole. */
static void take_losses(struct joining *joining, const struct mep_reader *reader, bool has_burst,
                        bool has_figures)
{
    char shortfall[MEP_SHORTFALL_BYTES];
    mep_reader_shortfall(reader, shortfall);
    if (shortfall[0] || !has_figures)
        fprintf(joining->lacks, "%s: %s\n", reader->path,
                shortfall[0] ? shortfall
                : !has_burst
                    ? "it holds no such burst"
                    : "it does not say how many events it was sent: join shares before judging them again");
    joining->lacks_figures |= !has_figures;
    struct stored_losses own = mep_reader_losses(reader);
    own.count[LOSS_ABSENT] -= reader->head.lost.count[LOSS_ABSENT];
    own.count[LOSS_BURSTS_CUT] = 0;
    for (enum stored_loss loss = 0; loss < STORED_LOSS_COUNT; loss++)
        joining->joined->lost.count[loss] += own.count[loss];
}

static int take_file(struct joining *joining, const char *path)
{
    struct mep_reader *reader;
    int status = mep_reader_open(&reader, path, NULL);
    if (status)
        return status;
    reader->choice = joining->config->defaults->input.only_burst;
    bool has_burst = false, has_figures = false;
    for (int item; !status && (item = mep_reader_next(reader));)
        if (item < 0 || item == MEP_ITEM_PACKET)
            status = item < 0 ? item : FAIL(EINVAL, "%s is no file of accepted events", path);
        else if (item == MEP_ITEM_SETTINGS)
            status = take_settings(joining, reader);
        else if (item == MEP_ITEM_BURST && (has_burst = true))
            status = take_burst(joining, reader);
        else if (item == MEP_ITEM_EVENT)
            take_event(joining, &reader->event);
        else if ((has_figures = true))
            take_figures(joining, &reader->burst);
    if (!status)
        take_losses(joining, reader, has_burst, has_figures);
    mep_reader_close(reader);
    return status;
}

static int by_number(const void *left, const void *right)
{
    const struct stored_stamp *a = left, *b = right;
    return (a->number > b->number) - (a->number < b->number);
}

/* MEPs name no burst, but a burst's times rise with its numbers. Those of two bursts soon contradict each
 * other. */
static int check_order(struct joining *joining)
{
    struct stored_stamp *stamps = joining->stamps;
    qsort(stamps, joining->stamp_count, sizeof(*stamps), by_number);
    for (size_t i = 1; i < joining->stamp_count; i++)
        if (stamps[i].timestamp < stamps[i - 1].timestamp)
            return FAIL(EINVAL,
                        "these are not shares of one burst: event %u has an earlier time than event %u",
                        stamps[i].number, stamps[i - 1].number);
    return 0;
}

static void count_what_lacks(struct joining *joining)
{
    struct joined_shares *joined = joining->joined;
    const struct stored_burst *all = &joined->burst;
    const unsigned shares = joining->first.shares;
    bool is_cut = joining->lacks_figures || all->first_event > 1 || !all->saw_end;
    for (unsigned share = 1; share <= shares; share++)
        if (!joining->path_of_share[share % shares] && (is_cut = true))
            fprintf(joining->lacks, "share %u/%u is missing\n", share, shares);
    if (all->first_event > 1)
        fprintf(joining->lacks, "the first event that came is %jd\n", (intmax_t)all->first_event);
    if (!all->saw_end)
        fputs("no share has the end of the burst\n", joining->lacks);
    uint64_t absent = joining->has_figures && !joining->lacks_figures
                          ? mep_absent((struct mep_deal){0}, all->first_event, all->last_event, all->events)
                          : 0;
    if (absent)
        fprintf(joining->lacks, "%ju events reached no host that is here\n", (uintmax_t)absent);
    if (joined->events_unjudged)
        fprintf(joining->lacks, "%ju events are unjudged\n", (uintmax_t)joined->events_unjudged);
    joined->lost.count[LOSS_ABSENT] += absent;
    joined->lost.count[LOSS_BURSTS_CUT] = is_cut;
}

static int join(struct joining *joining)
{
    const struct shares_config *config = joining->config;
    int status = config->output ? store_open(&joining->store, config->output, true) : 0;
    for (size_t i = 0; !status && i < config->paths.count; i++)
        status = take_file(joining, config->paths.item[i]);
    if (!status)
        status =
            joining->has_burst ? check_order(joining) : FAIL(ENODATA, "none of the files holds that burst");
    if (status) {
        store_discard(joining->store);
        return status;
    }
    count_what_lacks(joining);
    if (joining->store && !joining->lacks_figures)
        store_burst(joining->store, STORED_BURST_END, &joining->joined->burst);
    return store_close(joining->store, joining->joined->lost);
}

int shares_join(struct joined_shares *joined, const struct shares_config *config)
{
    struct joining *joining = allocate(1, sizeof(*joining));
    *joined = (struct joined_shares){0};
    joining->config = config;
    joining->joined = joined;
    joining->lacks = fmemopen(joined->lacks, sizeof(joined->lacks), "w");
    assert(joining->lacks);
    int status = join(joining);
    fclose(joining->lacks);
    free(joining->geometry);
    free(joining->straw_map);
    free(joining);
    return status;
}
