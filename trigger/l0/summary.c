#include "trigger/l0/summary.h"

#include "common/base/json.h"
#include "trigger/books/losses.h"

#include <math.h>
#include <string.h>

const char *summary_count(uint64_t count)
{
    static char texts[8][32];
    static unsigned calls;
    char *text = texts[calls++ % COUNT_OF(texts)] + sizeof(texts[0]) - 1;
    for (unsigned digits = 0; !digits || count; digits++, count /= 10) {
        if (digits && digits % 3 == 0)
            *--text = ',';
        *--text = '0' + count % 10;
    }
    return text;
}

static void print_menu(FILE *file, const json_t *trigger)
{
    const json_t *books = json_object_get(trigger, "books"), *name;
    const char *bit;
    fputs("Menu      ", file);
    json_object_foreach (json_object_get(trigger, "bit_names"), bit, name)
        fprintf(file, "%s (bit %s) %s, ", json_string_value(name), bit,
                summary_count(count_at(json_object_get(books, "events_by_bit"), bit)));
    fprintf(file, "no bit %s\n", summary_count(count_at(books, "events_rejected")));
}

void summary_print_trigger(FILE *file, const json_t *trigger)
{
    if (!strcmp(text_at(trigger, "backend"), "cuda"))
        fprintf(file, "Finder    %s on %s, %s mode\n", text_at(trigger, "finder"), text_at(trigger, "device"),
                text_at(trigger, "mode"));
    else
        fprintf(file, "Finder    %s on the CPU (%s)\n", text_at(trigger, "finder"),
                text_at(trigger, "device"));

    print_menu(file, trigger);
    summary_print_threads(file, json_object_get(trigger, "threads"));
    json_int_t outages = count_at(json_object_get(trigger, "card"), "outages");
    if (outages)
        fprintf(file, "Card      OUT OF SERVICE %s time%s\n", summary_count(outages), outages > 1 ? "s" : "");
    double receive, answer;
    if (!json_unpack(json_object_get(trigger, "host_cycles_per_event"), "{sf sf}", "receive", &receive,
                     "answer", &answer))
        fprintf(file, "Host      %.1f cycles an event: %.1f to receive, %.1f to answer\n", receive + answer,
                receive, answer);
}

void summary_print_threads(FILE *file, const json_t *threads)
{
    if (!json_array_size(threads))
        return;
    json_int_t faults = 0, switches = 0;
    fputs("Threads   ", file);
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *thread = json_array_get(threads, i);
        fprintf(file, "%s%s on core %lld%s", i ? ", " : "", text_at(thread, "tasks"),
                count_at(thread, "core"), strcmp(text_at(thread, "policy"), "fifo") ? "" : " (SCHED_FIFO)");
        faults += count_at(thread, "page_faults");
        switches += count_at(thread, "involuntary_switches");
    }
    fprintf(file, "; %s page faults, %s involuntary switches\n", summary_count(faults),
            summary_count(switches));
}

static void print_books(FILE *file, const struct books *books)
{
    uint64_t packets = books->packets_in + books->port_drops;
    fprintf(file, "Packets   %s in = %s used + %s not\n", summary_count(packets),
            summary_count(books->packets[PACKET_USED]), summary_count(books_packets_unused(books)));
    fprintf(file, "Events    %s in = %s judged + %s unjudged + %s shed, in %s frames; %s rings\n",
            summary_count(books->events_in), summary_count(books->events_judged),
            summary_count(books_events_unjudged(books)), summary_count(books_events_shed(books)),
            summary_count(books->frames_answered), summary_count(books->rings));
}

void summary_print_cause(FILE *file, uint64_t count, const char *what)
{
    if (count)
        fprintf(file, "          %s %s\n", summary_count(count), what);
}

void summary_print_losses(FILE *file, const struct books *books)
{
    struct loss losses[LOSS_COUNT];
    losses_of(books, losses);
    for (size_t i = 0; i < LOSS_COUNT; i++)
        summary_print_cause(file, losses[i].count, losses[i].what);
    char what[64];
    for (int board = 0; board < BOARDS_MAX; board++) {
        snprintf(what, sizeof(what), "frames lacked data of board %d", board);
        summary_print_cause(file, books->frames_lacking[board], what);
    }
}

static void print_recorded(FILE *file, const json_t *recorded)
{
    json_int_t missed = count_at(recorded, "packets_missed");
    if (recorded)
        fprintf(file, "Recorded  %s packets, and missed %s%s\n", summary_count(count_at(recorded, "packets")),
                summary_count(missed), missed ? ": raise --record-buffer, or use a faster disk" : "");
}

void summary_print_run(FILE *file, const json_t *trigger, const struct books *books)
{
    summary_print_trigger(file, trigger);
    print_books(file, books);
    print_recorded(file, json_object_get(trigger, "recorded"));
    fprintf(file, "Result    %s\n",
            books_show_loss(books) ? "DATA WAS LOST OR LEFT UNJUDGED" : "nothing lost");
    summary_print_losses(file, books);
}

/* Percentiles that too few values stand behind would only repeat the maximum. */
static void print_percentiles(FILE *file, const struct histogram *histogram)
{
    static const double percents[] = {50, 99, 99.9, 99.99, 99.999};
    for (size_t i = 0; i < COUNT_OF(percents) && (i < 3 || histogram->count * (100 - percents[i]) >= 99.9);
         i++)
        fprintf(file, "p%g %.1f us, ", percents[i], histogram_percentile_ns(histogram, percents[i]) / 1e3);
    fprintf(file, "max %.1f us", histogram->max_ns / 1e3);
}

void summary_print_sending(FILE *file, const struct replay_result *result, const struct feed_counts *left)
{
    const struct sending *sent = &result->sent;
    double rate = replay_packets_per_s(result);
    fprintf(file, "Sent      %s packets in %.6f s: %s a second, %.3f Gbit/s\n", summary_count(sent->packets),
            (double)sent->elapsed_ns / NS_PER_S, summary_count(llround(rate)),
            8.0 * sent->bytes / MAX(sent->elapsed_ns, 1));
    summary_print_cause(file, left->filtered, "packets of the capture do not match the filter");
    summary_print_cause(file, left->answers, "recorded answers were left out");
    summary_print_cause(file, left->unsendable,
                        "packets were left out, as no Ethernet frame can be made of them");
    summary_print_cause(file, left->cut, "packets were cut by the snap length, and went as far as they go");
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

void summary_print_answers(FILE *file, const struct replay_result *result)
{
    const uint64_t *by_rings = result->primitives_by_rings;
    fprintf(file, "Answers   %s of %s frames, %s late, %s unjudged, %s unexpected\n",
            summary_count(result->frames_answered), summary_count(result->frames_sent),
            summary_count(result->frames_late), summary_count(result->frames_unjudged),
            summary_count(result->answers_unexpected));
    summary_print_cause(file, result->frames_sent - result->frames_answered, "answers are missing");
    summary_print_cause(file, result->answers_duplicate, "answers were duplicates");
    summary_print_cause(file, result->answers_out_of_order, "answers came out of order");
    summary_print_cause(file, result->primitives_unjudged, "events were answered as unjudged");
    if (!result->frames_answered)
        return;
    if (by_rings[0] + by_rings[1] + by_rings[2] + by_rings[3])
        fprintf(file, "Rings     none in %s events, one in %s, two in %s, more in %s\n",
                summary_count(by_rings[0]), summary_count(by_rings[1]), summary_count(by_rings[2]),
                summary_count(by_rings[3]));
    fputs("Latency   ", file);
    print_percentiles(file, &result->latency);
    fprintf(file, " (late is over %g ms)\n", result->late_ns / 1e6);
}

void summary_print_sweep(FILE *file, const struct sweep *sweep)
{
    for (const struct sweep_trial *trial = sweep->trial; trial < sweep->trial + sweep->count; trial++)
        fprintf(file, "%-9s speed %-9.4g %11s packets a second, max %10.1f us: %s\n",
                trial == sweep->trial ? "Sweep" : "", trial->speed,
                summary_count(llround(trial->packets_per_s)), trial->max_ns / 1e3,
                !trial->kept_up   ? "the sender fell behind"
                : trial->lossless ? "nothing lost"
                                  : "loss");
    if (sweep->best)
        fprintf(file, "Highest   lossless rate: %s packets a second, at speed %.4g%s\n",
                summary_count(llround(sweep->best->packets_per_s)), sweep->best->speed,
                sweep->limit && sweep->limit->kept_up ? "" : "; the other end may take more");
}
