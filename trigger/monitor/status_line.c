#include "trigger/monitor/status_line.h"

#include "common/base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The line lies below the cursor, which leaves room for a message. One that wrapped could not be rewritten.
 */
#define CLEAR_BELOW "\r\033[J"
#define BACK_UP "\r\033[A"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

bool status_line_is_wanted(void)
{
    const char *terminal = getenv("TERM");
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && terminal && strcmp(terminal, "dumb") != 0;
}

void status_line_show(struct status_line *line, const struct reading *reading)
{
    static const char *const states[STATE_COUNT] = {"waiting", "in spill", "between spills", "CHOKED",
                                                    "FAULT"};
    const struct books *books = &reading->books;
    double rate_hz =
        (double)(books->events_in - line->books.events_in) * NS_PER_S / (reading->at_ns - line->at_ns);
    char losses[96] = "nothing lost";
    if (link_states_first_down(&reading->links))
        snprintf(losses, sizeof(losses), "LINK DOWN: %s", link_states_first_down(&reading->links));
    else if (books_show_loss(books))
        snprintf(losses, sizeof(losses), "LOSS: %s unjudged, %s shed",
                 count_text(books_events_unjudged(books)), count_text(books_events_shed(books)));
    else if (link_states_outages(&reading->links))
        snprintf(losses, sizeof(losses), "LOSS: a link was down");
    fprintf(stderr,
            CLEAR_BELOW "\n" WRAP_OFF "%-14s | %s events/s | %s events, %s spills | %s" WRAP_ON BACK_UP,
            states[reading->state], count_text(llround(rate_hz)), count_text(books->events_in),
            count_text(reading->spills), losses);
    *line = (struct status_line){true, reading->at_ns, *books};
}

void status_line_erase(struct status_line *line)
{
    if (line->shown)
        fputs(CLEAR_BELOW, stderr);
    line->shown = false;
}
