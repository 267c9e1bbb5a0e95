#include "trigger/l0/events/builder.h"

/* A hit's time after its event's must fit a byte. */
enum { CLUSTER_OFFSET_MAX_FINE = INT8_MAX };

int32_t margin_seam_fine(const struct margin *margin)
{
    int previous = -1, longest = 0, seam = 0;
    for (size_t word = 0; word < COUNT_OF(margin->occupied); word++)
        for (uint64_t bits = margin->occupied[word]; bits; bits &= bits - 1) {
            int index = 64 * word + __builtin_ctzll(bits);
            if (index - previous > longest) {
                longest = index - previous;
                seam = index;
            }
            previous = index;
        }
    return BOARD_EDGE_FINE - previous > longest ? 0 : seam - BOARD_EDGE_FINE;
}

void builder_start(struct builder *builder, const struct frame *frame, double merge_window_ns)
{
    builder->window_fine = fine_of_ns(merge_window_ns);
    builder->flaw = frame_missing_boards(frame) ? EVENT_INCOMPLETE : EVENT_WHOLE;
    builder->board_count = 0;
    builder->hit_shift = board_hit_shift(frame->has_wide_boards);
    builder->has_uncovered = false;

    struct margin leading = {0}, trailing = {0};
    for (uint32_t boards = frame->board_mask; boards; boards &= boards - 1) {
        const struct board_frame *board = &frame->board[builder->board_count];
        struct cursor *cursor = &builder->cursor[builder->board_count++];
        cursor->cluster = cursor->first_cluster = board->clusters;
        cursor->hit = board->hits;
        cursor->first_channel = __builtin_ctz(boards) << builder->hit_shift;
        for (const int32_t *cluster = board->clusters; *cluster < 0; cluster++)
            margin_mark(&leading, board_cluster_time(*cluster));
        for (unsigned i = board->cluster_count;
             i-- && board_cluster_time(board->clusters[i]) >= FRAME_FINE - BOARD_EDGE_FINE;)
            margin_mark(&trailing, board_cluster_time(board->clusters[i]) - FRAME_FINE);
    }
    builder->seam_fine = FRAME_FINE + margin_seam_fine(&trailing);

    int32_t start = board_cluster(margin_seam_fine(&leading), 0);
    builder->earliest = INT32_MAX;
    for (struct cursor *cursor = builder->cursor; cursor < builder->cursor + builder->board_count; cursor++) {
        while (*cursor->cluster < start)
            cursor->hit += board_cluster_hits(*cursor->cluster++);
        builder->earliest = MIN(builder->earliest, *cursor->cluster);
    }
}

typedef uint16_t packed_run __attribute__((vector_size(HIT_RUN * sizeof(uint16_t)), aligned(2), may_alias));
typedef uint32_t hit_run __attribute__((vector_size(HIT_RUN * sizeof(struct hit)), aligned(2), may_alias));

/* `origin` is a hit on the board's first channel at the cluster's time. A fixed length leaves no branch to
 * mispredict. */
static inline void unpack_run(struct hit *hits, const uint16_t *packed, unsigned shift, uint32_t origin)
{
    hit_run words = __builtin_convertvector(*(const packed_run *)packed, hit_run);
    *(hit_run *)hits = ((words & ((1U << shift) - 1)) | words >> shift << HIT_WORD_TIME_SHIFT) + origin;
}

/* Gives the event each board's next cluster if that lies before `limit_fine`. */
static inline void take_round(struct builder *builder, struct built_event *event, int32_t limit_fine)
{
    const int32_t limit = board_cluster(limit_fine, 0), time_fine = event->time_fine;
    const unsigned shift = builder->hit_shift;
    int32_t earliest = INT32_MAX;
    size_t hit_count = event->hit_count;
    for (struct cursor *cursor = builder->cursor, *end = cursor + builder->board_count; cursor < end;
         cursor++) {
        const int32_t *next = cursor->cluster, cluster = *next;
        const uint16_t *hit = cursor->hit;
        const size_t taken = cluster < limit; /* no branch: which boards take part is unpredictable */
        const size_t count = board_cluster_hits(cluster) & -taken;
        cursor->cluster = next + taken;
        earliest = MIN(earliest, next[taken]);

        const uint32_t offset_fine = (board_cluster_time(cluster) - time_fine) & CLUSTER_OFFSET_MAX_FINE;
        const uint32_t origin = offset_fine << HIT_WORD_TIME_SHIFT | cursor->first_channel;
        unpack_run(event->hits + MIN(hit_count, EVENT_HITS_MAX), hit, shift, origin);
        for (size_t done = HIT_RUN; __builtin_expect(done < count, false); done += HIT_RUN)
            unpack_run(event->hits + MIN(hit_count + done, EVENT_HITS_MAX), hit + done, shift, origin);
        cursor->hit = hit + count;
        hit_count += count;
    }
    event->hit_count = hit_count;
    builder->earliest = earliest;
}

static int32_t latest_taken_fine(const struct builder *builder)
{
    int32_t latest = INT32_MIN;
    for (const struct cursor *cursor = builder->cursor; cursor < builder->cursor + builder->board_count;
         cursor++)
        if (cursor->cluster > cursor->first_cluster)
            latest = MAX(latest, cursor->cluster[-1]);
    return board_cluster_time(latest);
}

/* For the few events that another particle follows closely. False if the event grows too long. */
static bool take_pile_up(struct builder *builder, struct built_event *event, int32_t stop_fine)
{
    for (;;) {
        int32_t latest_fine = latest_taken_fine(builder);
        int32_t limit_fine =
            MIN(MAX(event->time_fine + builder->window_fine, latest_fine + BUILDER_GLUE_FINE), stop_fine);
        if (board_cluster_time(builder->earliest) >= limit_fine)
            return latest_fine - event->time_fine <= CLUSTER_OFFSET_MAX_FINE;
        take_round(builder, event, limit_fine);
    }
}

WIDEST_VECTORS bool builder_next(struct builder *builder, struct built_event *event)
{
    do {
        const int32_t time_fine = event->time_fine = board_cluster_time(builder->earliest);
        if (time_fine >= FRAME_FINE)
            return false;
        const int32_t stop_fine = time_fine < builder->seam_fine ? builder->seam_fine : INT32_MAX;
        const int32_t window_end_fine = time_fine + builder->window_fine;
        event->hit_count = 0;
        take_round(builder, event, MIN(window_end_fine, stop_fine));

        bool alone = board_cluster_time(builder->earliest) >= window_end_fine + BUILDER_GLUE_FINE;
        bool fits = (alone || take_pile_up(builder, event, stop_fine)) && event->hit_count <= EVENT_HITS_MAX;
        event->flaw = fits ? builder->flaw : EVENT_TOO_LARGE;
        if (!fits && latest_taken_fine(builder) >= window_end_fine)
            builder->has_uncovered = true;
    } while (event->time_fine < 0); /* it belongs to the frame before */
    return true;
}
