#include "common/base/progress.h"

#include "common/base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define REDRAW_NS (NS_PER_S / 10)
#define CLEAR_LINE "\r\033[K"

struct progress progress_start(const char *unit, bool prints_results)
{
    return (struct progress){.unit = unit,
                             .enabled = isatty(STDERR_FILENO) && !(prints_results && isatty(STDOUT_FILENO)),
                             .next_ns = clock_ns() + REDRAW_NS};
}

void progress_show(struct progress *progress, double fraction, uint64_t count)
{
    static const char full[] = "##############################";
    int64_t now_ns = clock_ns();
    if (!progress->enabled || now_ns < progress->next_ns)
        return;
    progress->next_ns = now_ns + REDRAW_NS;
    progress->shown = true;

    char bar[sizeof(full) + 16] = "";
    int width = sizeof(full) - 1;
    fraction = MIN(fraction, 1);
    if (fraction >= 0)
        snprintf(bar, sizeof(bar), "[%-*.*s] %3.0f%%  ", width, (int)(fraction * width), full,
                 100 * fraction);
    fprintf(stderr, CLEAR_LINE "%s%" PRIu64 " %s", bar, count, progress->unit);
}

void progress_erase(struct progress *progress)
{
    if (progress->shown)
        fputs(CLEAR_LINE, stderr);
    progress->shown = false;
}
