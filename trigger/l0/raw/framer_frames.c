#include "trigger/l0/raw/listing.h"

#include <string.h>

enum {
    START_FRAMES = 64, /* a spill that is first heard before this frame is given from frame 0 */
    SLICES_BEYOND =
        4, /* a source with so many after a frame, and lag_frames of time, has gone on without it */
    SURVEY_SLICES = 128, /* all sources are looked at again after so many slices, or a part of the timeout */
    SURVEYS_A_TIMEOUT = 16,
};

// NOLINTBEGIN(bugprone-macro-parentheses): `track` is declared here
#define EACH_TRACK(track) \
    for (struct source_track *track = framer->track; (track) < framer->track + framer->track_count; (track)++)
// NOLINTEND(bugprone-macro-parentheses)

static struct cover cover_of(const struct framer *framer, const struct source_track *track)
{
    return timeline_cover(&track->timeline, need_from_fine(framer, track), need_to_fine(framer, track),
                          framer->skips_empty);
}

static const struct held_slice *first_live(const struct source_track *track)
{
    const struct timeline *timeline = &track->timeline;
    return timeline->live < timeline->end ? timeline_at(timeline, timeline->live) : NULL;
}

static bool is_most(const struct framer *framer, unsigned count)
{
    return 2 * count > framer->track_count;
}

static void go_to(struct framer *framer, int64_t frame)
{
    const struct front_clock *clock = &framer->config.clock;
    framer->frame = frame;
    framer->near_ticks = (frame * FRAME_FINE - clock->zero_fine) / clock->tick_fine;
    framer->tracks_whole = framer->tracks_plain = 0;
    if (frame < framer->plain_until_frame)
        return;
    EACH_TRACK(track)
    timeline_pass(&track->timeline, frame * FRAME_FINE + track->from_fine);
}

void framer_look_again(struct framer *framer)
{
    framer->plain_until_frame = 0;
    go_to(framer, framer->frame);
}

/* Drops what is left of a spill, and makes the next one's slices the present ones. */
static void turn_spill(struct framer *framer)
{
    EACH_TRACK(track)
    {
        struct timeline *timeline = &track->timeline;
        for (; first_live(track) && first_live(track)->start_fine < NEXT_SPILL_FINE / 2; timeline->live++)
            counter_add(&framer->config.books->slices_wild,
                        !first_live(track)->was_used && framer->state == FRAMER_RUNNING);
        timeline->first = timeline->live;
        track->has_end = false;
        for (uint64_t i = timeline->live; i < timeline->end; i++) {
            timeline_at(timeline, i)->start_fine -= NEXT_SPILL_FINE;
            timeline_at(timeline, i)->end_fine -= NEXT_SPILL_FINE;
            track->has_end |= timeline_at(timeline, i)->ends_burst;
        }
        track->is_restarting = track->was_taken_as_empty = false;
    }
    framer->spill++;
    framer->plain_until_frame = framer->overfull_until_frame = 0;
    framer->has_doubt = false;
}

/* Goes to where the sources' next slices lie, by their median; or by the earliest, if they skip empty ones.
 */
static void relocate(struct framer *framer)
{
    int64_t starts_fine[SOURCES_MAX], chosen_fine = INT64_MAX;
    unsigned count = 0, opening = 0;
    EACH_TRACK(track)
    if (first_live(track)) {
        starts_fine[count++] = first_live(track)->start_fine - track->early_fine;
        opening += (uint64_t)(first_live(track)->start_fine + SLICE_PHASE_FINE) % NEXT_SPILL_FINE <=
                   2 * SLICE_PHASE_FINE;
    }
    for (unsigned i = 0; i < count; i++) {
        unsigned not_later = 0;
        for (unsigned j = 0; j < count; j++)
            not_later += starts_fine[j] <= starts_fine[i];
        chosen_fine =
            framer->skips_empty || 2 * not_later > count ? MIN(chosen_fine, starts_fine[i]) : chosen_fine;
    }
    bool turns = chosen_fine >= NEXT_SPILL_FINE / 2, begins = turns || framer->state == FRAMER_WAITING;
    if (turns)
        turn_spill(framer);
    chosen_fine -= turns ? NEXT_SPILL_FINE : 0;
    int64_t frame = frame_of(chosen_fine);
    if (begins &&
        (2 * opening > count || (frame < START_FRAMES && !framer->config.settings->input.continuous)))
        frame = 0;
    else if (begins && !framer->skips_empty) /* the first that is whole */
        frame = frame_of(chosen_fine + framer->config.builder->tables.lead_fine + FRAME_FINE - 1);
    if (begins) {
        framer->newest_fine = chosen_fine;
        framer->newest_ns = framer->since_ns;
    }
    framer->state = FRAMER_RUNNING;
    framer->since_ns = 0;
    go_to(framer, begins ? MAX(frame, 0) : MAX(frame, framer->frame));
}

/* How the sources stand to the next frame. */
struct survey {
    unsigned whole, ended, open;
    unsigned touching;   /* have a slice in it */
    unsigned later;      /* have one after it */
    unsigned beyond;     /* have gone on without it */
    int64_t arrival_ns;  /* the mean, of those that are whole or have ended */
    int64_t earliest_ns; /* of any slice that waits */
};

static struct survey survey_of(struct framer *framer)
{
    struct survey survey = {.earliest_ns = INT64_MAX};
    int64_t lag_fine =
        framer->config.settings->trigger.lag_frames * framer->config.builder->queues * FRAME_FINE;
    __int128 arrivals_ns = 0;
    EACH_TRACK(track)
    {
        const struct timeline *timeline = &track->timeline;
        struct cover cover = cover_of(framer, track);
        survey.whole += cover.kind == COVER_WHOLE;
        survey.ended += cover.kind == COVER_ENDED;
        survey.open += cover.kind == COVER_OPEN;
        arrivals_ns += cover.kind <= COVER_ENDED ? cover.arrival_ns : 0;
        if (!first_live(track))
            continue;
        int64_t to_fine = need_to_fine(framer, track);
        survey.touching += first_live(track)->start_fine < to_fine;
        survey.later += timeline_last(timeline)->end_fine > to_fine;
        survey.earliest_ns = MIN(survey.earliest_ns, first_live(track)->arrival_ns);
        survey.beyond += timeline->end - timeline->live >= SLICES_BEYOND &&
                         timeline_at(timeline, timeline->end - SLICES_BEYOND)->start_fine >= to_fine &&
                         timeline_last(timeline)->end_fine >= to_fine + lag_fine;
    }
    survey.arrival_ns = arrivals_ns / MAX(survey.whole + survey.ended, 1);
    return survey;
}

static bool has_waited(const struct framer *framer, int64_t now_ns, int64_t since_ns, double timeouts)
{
    return framer->config.has_deadlines && now_ns - since_ns > timeouts * framer->timeout_ns;
}

/* When the next frame's end should have come, by the latest slice of any source. */
static int64_t expected_ns(const struct framer *framer)
{
    return framer->newest_ns +
           ((framer->frame + 1) * FRAME_FINE - framer->newest_fine) * FINE_NS / framer->config.speed;
}

static bool may_begin(struct framer *framer, int64_t now_ns)
{
    if (!framer->since_ns)
        return false;
    unsigned heard = 0;
    uint64_t longest = 0;
    EACH_TRACK(track)
    {
        heard += first_live(track) != NULL;
        longest = MAX(longest, 2 * (track->timeline.end - track->timeline.live) / track->timeline.held_max);
    }
    bool is_enough = is_most(framer, heard) && !framer->config.settings->input.continuous;
    return heard && (heard == framer->track_count || is_enough || longest || framer->is_flushed ||
                     has_waited(framer, now_ns, framer->since_ns, framer->skips_empty ? 0.25 : 1));
}

static enum {
    STEP_WAIT,
    STEP_GIVE,
    STEP_RELOCATE
} next_step(struct framer *framer, int64_t now_ns, const struct survey *survey)
{
    unsigned done = survey->whole + survey->ended;
    if (done == framer->track_count && (is_most(framer, survey->ended) || !survey->ended))
        return STEP_GIVE;
    bool is_stuck = survey->earliest_ns != INT64_MAX &&
                    (framer->is_flushed || has_waited(framer, now_ns, survey->earliest_ns, 2));
    if (framer->skips_empty && survey->open + survey->whole) {
        bool is_silence = (framer->frame * FRAME_FINE - framer->newest_fine) * FINE_NS >
                          framer->config.settings->trigger.spill_s * NS_PER_S;
        bool is_due = framer->config.has_deadlines ? !framer->is_flushed && !is_silence &&
                                                         has_waited(framer, now_ns, expected_ns(framer), 0.5)
                                                   : survey->beyond > 0;
        if (is_due || (framer->is_flushed && (survey->whole || survey->touching)))
            return STEP_GIVE;
        if (!is_silence && !framer->is_flushed)
            return STEP_WAIT;
    }
    if (!is_most(framer, survey->beyond) && !is_stuck &&
        !(is_most(framer, done) && has_waited(framer, now_ns, survey->arrival_ns, 1)) &&
        !(framer->is_flushed && survey->ended))
        return STEP_WAIT;
    if (survey->touching || is_most(framer, survey->ended))
        return STEP_GIVE;
    return is_most(framer, survey->later) || (survey->later && (survey->beyond || framer->is_flushed))
               ? STEP_RELOCATE
               : STEP_WAIT;
}

static int32_t in_frame_fine(const struct framer *framer, int64_t time_fine)
{
    return MIN(MAX(time_fine - framer->frame * FRAME_FINE, INT32_MIN), INT32_MAX);
}

/* What the sources have for the frame, added up. */
struct gathering {
    unsigned heard, timed, ending;
    uint32_t ended_boards;
    __int128 arrivals_ns;
    int64_t end_fine, to_spare_fine;
};

/* For any source. False if it is missing. */
static bool gather_source(const struct framer *framer, struct source_track *track, struct gathering *all,
                          struct framed *framed)
{
    struct cover cover = cover_of(framer, track);
    bool is_empty = cover.kind == COVER_OPEN && framer->skips_empty, is_timed = cover.kind <= COVER_ENDED;
    track->was_taken_as_empty |= is_empty;
    all->to_spare_fine = MIN(all->to_spare_fine, cover.reached_fine - need_to_fine(framer, track));
    all->heard += is_timed || is_empty;
    all->timed += is_timed;
    all->arrivals_ns += is_timed ? cover.arrival_ns : 0;
    all->ended_boards |= (uint32_t)(cover.kind == COVER_ENDED) << track->board;
    framed->record.last_arrival_ns = MAX(framed->record.last_arrival_ns, cover.arrival_ns);
    framed->order.sure_from_fine =
        MAX(framed->order.sure_from_fine, in_frame_fine(framer, cover.from_fine - track->early_fine));
    framed->order.sure_to_fine =
        MIN(framed->order.sure_to_fine, in_frame_fine(framer, cover.to_fine - track->late_fine));

    const struct held_slice *last = timeline_last(&track->timeline);
    while (last && last->start_fine >= NEXT_SPILL_FINE / 2 && last != first_live(track))
        last = timeline_at(&track->timeline, last - track->timeline.held - 1);
    if (cover.kind == COVER_ENDED || (last && last->ends_burst && !last->has_more)) {
        all->ending++;
        all->end_fine = MAX(all->end_fine,
                            (cover.kind == COVER_ENDED ? cover.to_fine : last->end_fine) - track->late_fine);
    }
    return is_timed || is_empty;
}

/* The same for those that cover it plainly, which is quicker. */
static struct gathering gather_plain(const struct framer *framer, struct framed *framed)
{
    struct gathering all = {framer->tracks_plain, framer->tracks_plain, .end_fine = INT64_MIN, INT64_MAX};
    int64_t last_ns = 0;
    for (const struct source_track *track = framer->track; track < framer->track + framer->tracks_plain;
         track++) {
        all.to_spare_fine = MIN(all.to_spare_fine, track->plain.reached_fine - need_to_fine(framer, track));
        all.arrivals_ns += track->plain.arrival_ns;
        last_ns = MAX(last_ns, track->plain.arrival_ns);
    }
    framed->record.last_arrival_ns = last_ns;
    return all;
}

static void list_job(struct framer *framer, struct raw_job *job, struct framed *framed)
{
    struct listing listing = {job->slice, framer->frame * FRAME_FINE, .is_of_plugin = framer->is_of_plugin};
    EACH_TRACK(track)
    if (!list_slices(framer, track, &listing, framed->first_place))
        framed->record.missing_boards |= 1U << track->board;
    stage_slices(&listing);
    framed->frames_after = listing.frames_after;
    framed->order.slice_count = listing.is_overfull ? 0 : listing.count;
    if (listing.is_overfull)
        framer->overfull_until_frame =
            MAX(framer->overfull_until_frame, framer->frame + listing.frames_after + 1);
}

static void gather(struct framer *framer, struct framed *framed)
{
    struct frame_record *record = &framed->record;
    struct gathering all = gather_plain(framer, framed);
    for (struct source_track *track = framer->track + framer->tracks_plain;
         track < framer->track + framer->track_count; track++)
        record->missing_boards |= (uint32_t)!gather_source(framer, track, &all, framed) << track->board;
    /* A few sources that end their burst early are missing from then on. */
    bool most_end = is_most(framer, all.ending);
    record->missing_boards |= most_end ? 0 : all.ended_boards;
    record->ends_burst = most_end && all.end_fine <= (framer->frame + 1) * FRAME_FINE + SLICE_PHASE_FINE +
                                                         SLICE_PHASE_FINE / 4;
    record->outvoted = !is_most(framer, all.heard);
    record->first_arrival_ns = all.timed ? (int64_t)(all.arrivals_ns / all.timed) : record->last_arrival_ns;
    if (framer->skips_empty)
        record->first_arrival_ns = record->last_arrival_ns = expected_ns(framer);

    if (!record->missing_boards && !all.ending && framed->order.sure_from_fine <= 0 && !framer->skips_empty &&
        !framer->is_of_plugin)
        framer->plain_until_frame = framer->frame + 1 + frame_of(all.to_spare_fine);
    framer->last_record = *record;
}

static void give(struct framer *framer, struct raw_job *job, struct framed *framed)
{
    struct frame_record *record = &framed->record;
    *framed = (struct framed){
        .order = {.spill = framer->spill, .sure_from_fine = INT32_MIN, .sure_to_fine = INT32_MAX}};
    memset(framed->first_place, 0xff, sizeof(framed->first_place));
    if (framer->frame < framer->plain_until_frame) {
        *record = framer->last_record;
    } else {
        list_job(framer, job, framed);
        gather(framer, framed);
    }
    record->spill = framer->spill;
    record->number = framer->frame;
    framed->is_overfull = framer->frame < framer->overfull_until_frame;
    record->doubts_frames = framer->has_doubt ? MAX(framer->frame - framer->doubted_frame, 1) : 0;
    framer->has_doubt = false;
    framed->order.is_watched =
        framer->frame % RAW_FRAMES_A_SAMPLE == 0 || framer->config.settings->monitor.monitor;
    framed->order.is_incomplete = record->missing_boards;

    go_to(framer, framer->frame + 1);
    if (!record->ends_burst)
        return;
    framer->state = FRAMER_BETWEEN;
    framer->near_ticks = 0;
    EACH_TRACK(track)
    {
        timeline_pass(&track->timeline, NEXT_SPILL_FINE / 2);
        framer->since_ns = first_live(track) ? first_live(track)->arrival_ns : framer->since_ns;
    }
}

static void put_off_survey(struct framer *framer, int64_t now_ns)
{
    framer->slices_unsurveyed = 0;
    framer->next_survey_ns = now_ns + framer->timeout_ns / SURVEYS_A_TIMEOUT;
}

static bool is_whole(const struct framer *framer, const struct source_track *track)
{
    const struct held_slice *last = timeline_last(&track->timeline);
    return last && last->end_fine >= need_to_fine(framer, track) &&
           cover_of(framer, track).kind == COVER_WHOLE;
}

/* Goes on from the source at which it stopped the last time. */
static void count_whole(struct framer *framer)
{
    unsigned count = framer->frame < framer->plain_until_frame ? framer->track_count : framer->tracks_plain;
    for (struct source_track *track = framer->track + count; count < framer->track_count; track++, count++)
        if (track->has_end || !timeline_covers_plainly(&track->timeline, need_from_fine(framer, track),
                                                       need_to_fine(framer, track), &track->plain))
            break;
    framer->tracks_plain = count;
    for (count = MAX(count, framer->tracks_whole);
         count < framer->track_count && is_whole(framer, &framer->track[count]);)
        count++;
    framer->tracks_whole = count;
}

bool framer_next(struct framer *framer, int64_t now_ns, struct raw_job *job, struct framed *framed)
{
    if (framer->state != FRAMER_RUNNING) {
        if (!may_begin(framer, now_ns))
            return false;
        relocate(framer);
    }
    count_whole(framer);
    if (framer->tracks_whole == framer->track_count)
        put_off_survey(framer, now_ns);
    while (framer->tracks_whole < framer->track_count) {
        const struct source_track *awaited = &framer->track[framer->tracks_whole];
        bool is_ending = awaited->has_end && cover_of(framer, awaited).kind == COVER_ENDED;
        if (framer->slices_unsurveyed < SURVEY_SLICES + 2 * framer->track_count &&
            now_ns < framer->next_survey_ns && !framer->is_flushed && !is_ending)
            return false;
        struct survey survey = survey_of(framer);
        int step = next_step(framer, now_ns, &survey);
        if (step == STEP_GIVE)
            break;
        int64_t frame = framer->frame;
        uint16_t spill = framer->spill;
        if (step == STEP_RELOCATE) {
            framer->since_ns = survey.earliest_ns;
            relocate(framer);
        }
        if (step == STEP_RELOCATE && frame == framer->frame && spill == framer->spill)
            break;
        if (step == STEP_WAIT) {
            put_off_survey(framer, now_ns);
            return false;
        }
    }
    give(framer, job, framed);
    return true;
}
