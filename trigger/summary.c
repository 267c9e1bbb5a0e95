#include "trigger/summary.h"

#include "common/base/text.h"
#include "formats/wire/mtp.h"

#include <stdlib.h>
#include <string.h>

bool summary_shows_loss(const struct trigger_summary *summary)
{
    return books_show_loss(&summary->books) || summary->unusable[0] || summary->input_has_gaps ||
           summary->link_outages || summary->recorded.missed || summary->lost_spill_lines;
}

void summary_free(struct trigger_summary *summary)
{
    json_decref(summary->card);
    free(summary->lines.line);
}

json_t *summary_bit_names(const struct menu_names *names)
{
    json_t *object = json_object();
    for (int line = 0; line < MENU_LINES; line++) {
        char bit[16];
        snprintf(bit, sizeof(bit), "%d", PRIMITIVE_MENU_SHIFT + line);
        if (names->name[line][0])
            json_object_set_new(object, bit, json_string(names->name[line]));
    }
    return object;
}

static const char *recording_error(const struct trigger_summary *summary)
{
    return summary->recorded.write_errno ? strerror(summary->recorded.write_errno) : NULL;
}

static json_t *level0_json(const struct trigger_summary *summary)
{
    json_t *object = json_pack(
        "{ss ss ss ss sf si so sI so so ss sO*}", "backend",
        value_choice_name(BACKEND_NAMES, summary->backend), "device", summary->device, "mode",
        value_choice_name(MODE_NAMES, summary->mode), "finder", summary->finder, "speed", summary->speed,
        "queues", summary->queues, "threads", rt_threads_json(&summary->threads), "spills",
        (json_int_t)summary->spills, "books", books_json(&summary->books, NULL), "bit_names",
        summary_bit_names(&summary->bits), "path",
        value_choice_name(PATH_NAMES, summary->card ? PATH_SMART_NIC : PATH_DPDK), "card", summary->card);
    if (summary->has_cycles)
        json_object_set_new(object, "host_cycles_per_event",
                            json_pack("{sf sf sf}", "receive", summary->receive_cycles, "answer",
                                      summary->answer_cycles, "total",
                                      summary->receive_cycles + summary->answer_cycles));
    if (summary->has_recording)
        json_object_set_new(object, "recorded",
                            json_pack("{sI sI ss*}", "packets", (json_int_t)summary->recorded.packets,
                                      "packets_missed", (json_int_t)summary->recorded.missed, "error",
                                      recording_error(summary)));
    return object;
}

static json_t *level1_json(const struct trigger_summary *summary)
{
    json_t *lines = json_object();
    for (size_t i = 0; i < summary->lines.count; i++)
        json_object_set_new(lines, summary->lines.line[i].name, json_integer(summary->lines.line[i].events));
    return json_pack("{ss ss sf si so sI so so}", "level", "l1", "backend",
                     value_choice_name(BACKEND_NAMES, summary->backend), "speed", summary->speed, "queues",
                     summary->queues, "threads", rt_threads_json(&summary->threads), "spills",
                     (json_int_t)summary->spills, "lines", lines, "books",
                     books_json(&summary->books, &summary->sources));
}

json_t *summary_json(const struct trigger_summary *summary)
{
    json_t *object = summary->level == LEVEL_L0 ? level0_json(summary) : level1_json(summary);
    bool has_loss = summary_shows_loss(summary);
    if (summary->level == LEVEL_L0)
        json_object_set_new(json_object_get(object, "books"), "lost_anything", json_boolean(has_loss));
    json_object_update_new(object, json_pack("{s{sI sI} sb sI ss* sb}", "lines_dropped", "stdout",
                                             (json_int_t)summary->dropped_lines.of_stdout, "stderr",
                                             (json_int_t)summary->dropped_lines.of_stderr, "input_has_gaps",
                                             summary->input_has_gaps, "link_outages",
                                             (json_int_t)summary->link_outages, "nothing_usable",
                                             summary->unusable[0] ? summary->unusable : NULL, "nothing_lost",
                                             !has_loss));
    if (summary->spills)
        json_object_update_new(object, json_pack("{sI sI}", "run", (json_int_t)summary->last_burst.run,
                                                 "burst", (json_int_t)summary->last_burst.burst));
    return object;
}

static void print_level0_setup(FILE *file, const struct trigger_summary *summary)
{
    if (summary->backend == BACKEND_CUDA)
        fprintf(file, "Finder    %s on %s, %s mode\n", summary->finder, summary->device,
                value_choice_name(MODE_NAMES, summary->mode));
    else
        fprintf(file, "Finder    %s on the CPU (%s)\n", summary->finder, summary->device);
    fputs("Menu      ", file);
    for (int line = 0; line < MENU_LINES; line++)
        if (summary->bits.name[line][0])
            fprintf(file, "%s (bit %d) %s, ", summary->bits.name[line], PRIMITIVE_MENU_SHIFT + line,
                    count_text(summary->books.lines[line]));
    fprintf(file, "no bit %s\n", count_text(summary->books.events_rejected));
}

void summary_print_setup(FILE *file, const struct trigger_summary *summary)
{
    if (summary->level == LEVEL_L0)
        print_level0_setup(file, summary);
    else
        fprintf(file, "Levels    L1 on the %s, L2 on the CPU; spills: %ju\n",
                summary->backend == BACKEND_CUDA ? "GPU" : "CPU", (uintmax_t)summary->spills);
    rt_threads_print(file, &summary->threads);
    if (summary->card_outages)
        fprintf(file, "Card      OUT OF SERVICE %s time%s\n", count_text(summary->card_outages),
                summary->card_outages > 1 ? "s" : "");
    if (summary->has_cycles)
        fprintf(file, "Host      %.1f cycles an event: %.1f to receive, %.1f to answer\n",
                summary->receive_cycles + summary->answer_cycles, summary->receive_cycles,
                summary->answer_cycles);
}

static void print_level0_events(FILE *file, const struct trigger_summary *summary)
{
    const struct books *books = &summary->books;
    fprintf(file, "Events    %s in = %s judged + %s unjudged + %s shed, in %s frames; %s rings\n",
            count_text(books->events_in), count_text(books->events_judged),
            count_text(books_events_unjudged(books)), count_text(books_events_shed(books)),
            count_text(books->frames_answered), count_text(books->rings));
    if (summary->has_recording)
        fprintf(file, "Recorded  %s packets, and missed %s%s%s\n", count_text(summary->recorded.packets),
                count_text(summary->recorded.missed), summary->recorded.missed ? ": " : "",
                recording_error(summary)   ? recording_error(summary)
                : summary->recorded.missed ? RECORDING_TOO_SLOW
                                           : "");
}

static void print_level1_events(FILE *file, const struct trigger_summary *summary)
{
    const struct books *books = &summary->books;
    const counter *events = books->events;
    fprintf(file, "Events    %s in = %s accepted + %s passed on + %s rejected + %s unjudged + %s shed\n",
            count_text(books->events_in), count_text(events[MEP_ACCEPTED]),
            count_text(events[MEP_SAMPLE] + events[MEP_L0_UNJUDGED] + events[MEP_SPECIAL]),
            count_text(events[MEP_REJECTED]), count_text(books_events_unjudged(books)),
            count_text(books_events_shed(books)));
    for (size_t i = 0; i < summary->lines.count; i++)
        fprintf(file, "%-9s %s %s\n", i ? "" : "Lines", count_text(summary->lines.line[i].events),
                summary->lines.line[i].name);
    if (books->events_stored)
        fprintf(file, "Stored    %s events\n", count_text(books->events_stored));
}

void summary_print(FILE *file, const struct trigger_summary *summary)
{
    const struct books *books = &summary->books;
    bool is_level0 = summary->level == LEVEL_L0;
    uint64_t packets = books_packets_offered(books), used = books->packets[PACKET_USED];
    summary_print_setup(file, summary);
    if (packets || is_level0) /* stored events come in no packets */
        fprintf(file, "Packets   %s in = %s used + %s not\n", count_text(packets), count_text(used),
                count_text(packets - used));
    (is_level0 ? print_level0_events : print_level1_events)(file, summary);
    fprintf(file, "Result    %s\n",
            summary_shows_loss(summary) ? "DATA WAS LOST OR LEFT UNJUDGED" : "nothing lost");
    if (summary->unusable[0])
        fprintf(file, "          no packet could be used: %s\n", summary->unusable);
    if (summary->input_has_gaps)
        fputs("          the recording is not whole\n", file);
    if (summary->link_outages)
        fprintf(file, "          a link was down %s time%s\n", count_text(summary->link_outages),
                summary->link_outages > 1 ? "s" : "");
    print_cause(file, summary->recorded.missed, "packets could not be recorded");
    print_cause(file, summary->dropped_lines.of_stdout,
                "lines were dropped, as standard output was closed or blocked");
    print_cause(file, summary->dropped_lines.of_stderr,
                "lines were dropped, as standard error was closed or blocked");
    books_print_causes(file, books, is_level0 ? NULL : &summary->sources);
}
