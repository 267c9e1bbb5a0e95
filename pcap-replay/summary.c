#include "pcap-replay/summary.h"

#include "common/base/text.h"

#include <math.h>

/* Percentiles that too few values stand behind would only repeat the maximum. */
static void print_percentiles(FILE *file, const struct histogram *histogram)
{
    static const double percents[] = {50, 99, 99.9, 99.99, 99.999};
    for (size_t i = 0; i < COUNT_OF(percents) && (i < 3 || histogram->count * (100 - percents[i]) >= 99.9);
         i++)
        fprintf(file, "p%g %.1f us, ", percents[i], histogram_percentile_ns(histogram, percents[i]) / 1e3);
    fprintf(file, "max %.1f us", histogram->max_ns / 1e3);
}

void replay_print_sending(FILE *file, const struct replay_result *result, const struct feed_counts *left)
{
    const struct sending *sent = &result->sent;
    double rate = replay_packets_per_s(result);
    fprintf(file, "Sent      %s packets in %.6f s: %s a second, %.3f Gbit/s\n", count_text(sent->packets),
            (double)sent->elapsed_ns / NS_PER_S, count_text(llround(rate)),
            8.0 * sent->bytes / MAX(sent->elapsed_ns, 1));
    print_cause(file, left->capture.fate[CAPTURE_FILTERED], "packets of the capture do not match the filter");
    print_cause(file, left->answers, "recorded answers were left out");
    print_cause(file, left->unsendable, "packets were left out, as no Ethernet frame can be made of them");
    print_cause(file, left->cut, "packets were cut by the snap length, and went as far as they go");
    if (sent->error.count) {
        fputs("Pacing    behind by ", file);
        print_percentiles(file, &sent->error);
        fprintf(file, "; %.1f us at the end\n", (sent->elapsed_ns - sent->planned_ns) / 1e3);
    }
    if (!replay_kept_up(result))
        fprintf(file, "          THE SENDER COULD NOT KEEP UP: %s\n",
                sent->starved   ? "the capture was read too slowly; raise --buffer"
                : sent->blocked ? "the port was full"
                                : "its core was too slow, or was taken away; see 'warptrig rt check'");
}

void replay_print_answers(FILE *file, const struct replay_result *result)
{
    const uint64_t *by_rings = result->primitives_by_rings;
    fprintf(file, "Answers   %s of %s frames, %s late, %s unjudged, %s unexpected\n",
            count_text(result->frames_answered), count_text(result->frames_sent),
            count_text(result->frames_late), count_text(result->frames_unjudged),
            count_text(result->answers_unexpected));
    print_cause(file, result->frames_sent - result->frames_answered, "answers are missing");
    print_cause(file, result->answers_duplicate, "answers were duplicates");
    print_cause(file, result->answers_out_of_order, "answers came out of order");
    print_cause(file, result->primitives_unjudged, "events were answered as unjudged");
    if (!result->frames_answered)
        return;
    if (by_rings[0] + by_rings[1] + by_rings[2] + by_rings[3])
        fprintf(file, "Rings     none in %s events, one in %s, two in %s, more in %s\n",
                count_text(by_rings[0]), count_text(by_rings[1]), count_text(by_rings[2]),
                count_text(by_rings[3]));
    fputs("Latency   ", file);
    print_percentiles(file, &result->latency);
    fprintf(file, " (late is over %g ms)\n", result->late_ns / 1e6);
}

void sweep_print(FILE *file, const struct sweep *sweep)
{
    for (const struct sweep_trial *trial = sweep->trial; trial < sweep->trial + sweep->count; trial++)
        fprintf(file, "%-9s speed %-9.4g %11s packets a second, max %10.1f us: %s\n",
                trial == sweep->trial ? "Sweep" : "", trial->speed, count_text(llround(trial->packets_per_s)),
                trial->max_ns / 1e3,
                !trial->kept_up   ? "the sender fell behind"
                : trial->lossless ? "nothing lost"
                                  : "loss");
    if (sweep->best)
        fprintf(file, "Highest   lossless rate: %s packets a second, at speed %.4g%s\n",
                count_text(llround(sweep->best->packets_per_s)), sweep->best->speed,
                sweep->limit && sweep->limit->kept_up ? "" : "; the other end may take more");
}
