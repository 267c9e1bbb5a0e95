#include "analysis/hits/listing.h"

#include "common/base/error.h"
#include "common/base/text.h"
#include "formats/csv/digits.h"

#include <stdlib.h>

/* A row waits for its trailing edge while so many others come. */
enum { ROWS_HELD = 1 << 18, LATEST_SLOTS = 1 << 20 };

enum { ROW_BYTES_MAX = 96 }; /* with the scratch bytes past its end */

static const char *const damage_names[DAMAGE_KINDS] = {"bad_block", "bad_word", "board_error"};

struct listing {
    FILE *csv;
    double width_max_ns;
    uint64_t count;
    struct row {
        double time_ns, width_ns; /* the second is negative until it is known */
        uint32_t source, channel;
    } row[ROWS_HELD];
    uint32_t latest[LATEST_SLOTS]; /* a channel's last row, by a hash of its name */
};

static void print_row(FILE *csv, const struct row *row)
{
    char text[ROW_BYTES_MAX], *end = put_field(put_field(text, row->source, ','), row->channel, ',');
    end = put_three_decimals(end, row->time_ns);
    *end++ = ',';
    if (row->width_ns >= 0)
        end = put_three_decimals(end, row->width_ns);
    *end++ = '\n';
    fwrite_unlocked(text, 1, end - text, csv);
}

static bool take_edge(void *context, const struct decoded_edge *edge)
{
    struct listing *listing = context;
    if (!listing->csv || edge->is_reference)
        return true;
    uint32_t *latest = &listing->latest[(edge->source * 1031 + edge->channel) % LATEST_SLOTS];
    struct row *row = &listing->row[edge->is_trailing ? *latest : listing->count % ROWS_HELD];
    if (edge->is_trailing) {
        double width_ns = edge->time_ns - row->time_ns;
        if (row->source == edge->source && row->channel == edge->channel && row->width_ns < 0 &&
            width_ns <= listing->width_max_ns)
            row->width_ns = width_ns;
        return true;
    }
    if (listing->count >= ROWS_HELD)
        print_row(listing->csv, row);
    *row = (struct row){edge->time_ns, -1, edge->source, edge->channel};
    *latest = listing->count++ % ROWS_HELD;
    return !ferror_unlocked(listing->csv);
}

int hits_list(struct paths paths, const struct settings *settings, FILE *csv, struct decoded_counts *counts)
{
    struct listing *listing = allocate(1, sizeof(*listing));
    listing->csv = csv;
    listing->width_max_ns = settings->input.width_max_ns;
    if (csv)
        fputs("source,channel,time_ns,width_ns\n", csv);
    int status = capture_decode(paths, settings, take_edge, listing, counts);
    for (uint64_t i = listing->count - MIN(listing->count, ROWS_HELD); !status && i < listing->count; i++)
        print_row(csv, &listing->row[i % ROWS_HELD]);
    free(listing);
    return status;
}

/* A board's own error flag says that it lost hits, not that this listing did. */
bool decoded_counts_show_loss(const struct decoded_counts *counts)
{
    for (enum packet_fate fate = 0; fate < PACKET_FATE_COUNT; fate++)
        if (PACKET_FATE_IS_LOSS(fate) && counts->packets[fate])
            return true;
    return counts->slices_damaged[0] || counts->slices_damaged[1];
}

json_t *decoded_counts_json(const struct decoded_counts *counts)
{
    json_t *packets = json_object(), *damaged = json_object();
    for (enum packet_fate fate = 0; fate < PACKET_FATE_COUNT; fate++)
        if (counts->packets[fate])
            json_object_set_new(packets, packet_fate_name(fate), json_integer(counts->packets[fate]));
    for (unsigned kind = 0; kind < DAMAGE_KINDS; kind++)
        json_object_set_new(damaged, damage_names[kind], json_integer(counts->slices_damaged[kind]));
    return json_pack("{sI sI sI sI sI so so}", "hits", (json_int_t)counts->hits, "reference_hits",
                     (json_int_t)counts->reference_hits, "trailing_edges", (json_int_t)counts->trailing_edges,
                     "hits_untimed", (json_int_t)counts->hits_untimed, "slices", (json_int_t)counts->slices,
                     "slices_damaged", damaged, "packets", packets);
}

void decoded_counts_print(FILE *file, const struct decoded_counts *counts)
{
    fprintf(file, "%s hits, %s reference hits and %s trailing edges, in %s slices\n",
            count_text(counts->hits), count_text(counts->reference_hits), count_text(counts->trailing_edges),
            count_text(counts->slices));
    if (counts->hits_untimed)
        fprintf(file, "%s more hits had no time\n", count_text(counts->hits_untimed));
    for (unsigned kind = 0; kind < DAMAGE_KINDS; kind++)
        if (counts->slices_damaged[kind])
            fprintf(file, "%s slices had a fault: %s\n", count_text(counts->slices_damaged[kind]),
                    damage_names[kind]);
    for (enum packet_fate fate = PACKET_USED + 1; fate < PACKET_FATE_COUNT; fate++)
        if (counts->packets[fate])
            fprintf(file, "%s packets not used: %s\n", count_text(counts->packets[fate]),
                    packet_fate_name(fate));
}
