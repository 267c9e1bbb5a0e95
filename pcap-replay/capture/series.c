#include "pcap-replay/capture/series.h"

#include "common/base/error.h"
#include "common/input/input.h"
#include "pcap-replay/capture/timeline.h"

#include <stdlib.h>

#define NO_PACKETS (-1)
#define MERGE_ADVICE "If they hold different packets of one stream, merge them: mergecap -w all.pcapng FILES"

struct series_member {
    const char *path;
    int64_t first_ns; /* or NO_PACKETS */
};

static int find_first_time(struct series_member *member)
{
    if (input_is_pipe(member->path))
        return FAIL(ESPIPE, "%s cannot be one of several captures, as each is read twice: save it as a file",
                    input_name(member->path));
    struct capture_file file;
    struct capture_record record = {0};
    int status = capture_file_open(&file, member->path);
    if (!status)
        while ((status = capture_file_next(&file, &record)) > 0 && !record.is_timed)
            continue;
    member->first_ns = status > 0 ? record.time_ns : NO_PACKETS;
    if (!status && file.packets)
        status = FAIL(EINVAL,
                      "%s has no timestamps, so its place among the captures is unknown. Join them in their "
                      "order: mergecap -a -w all.pcapng FILES",
                      member->path);
    capture_file_close(&file);
    return MIN(status, 0);
}

static int by_first_time(const void *left, const void *right)
{
    const struct series_member *a = left, *b = right;
    return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

static int put_in_order(struct series_member *member, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int status = find_first_time(&member[i]);
        if (status)
            return status;
    }
    qsort(member, count, sizeof(*member), by_first_time);
    for (size_t i = 1; i < count; i++)
        if (member[i].first_ns != NO_PACKETS && member[i].first_ns == member[i - 1].first_ns)
            return FAIL(EINVAL,
                        "%s and %s begin at the same time, so neither continues the other. " MERGE_ADVICE,
                        member[i - 1].path, member[i].path);
    return 0;
}

int capture_series_open(struct capture_series *series, struct paths paths)
{
    *series = (struct capture_series){.member = allocate(paths.count, sizeof(*series->member)),
                                      .count = paths.count};
    for (size_t i = 0; i < paths.count; i++)
        series->member[i].path = paths.item[i];
    int status = paths.count > 1 ? put_in_order(series->member, paths.count) : 0;
    return status ? status : capture_file_open(&series->file, series->member->path);
}

void capture_series_close(struct capture_series *series)
{
    capture_file_close(&series->file);
    free(series->member);
}

/* A capture of several queues is a little out of order, and so are the seams between its files. They may
 * overlap by as much as has been seen before, and no more. */
static int check_time(struct capture_series *series, int64_t time_ns)
{
    int64_t overlap_ns = series->earlier_files_end_ns - time_ns, back_ns = series->latest_ns - time_ns;
    if (overlap_ns > series->disorder_ns)
        return FAIL(
            EINVAL, "%s and %s overlap in time, by %.9f s, so neither continues the other. " MERGE_ADVICE,
            series->member[series->current - 1].path, series->file.path, (double)overlap_ns / NS_PER_S);
    if (back_ns <= REORDERING_MAX_NS)
        series->disorder_ns = MAX(series->disorder_ns, back_ns);
    series->latest_ns = MAX(series->latest_ns, time_ns);
    return 1;
}

int capture_series_next(struct capture_series *series, struct capture_record *record)
{
    int status;
    while (!(status = capture_file_next(&series->file, record)) && series->current + 1 < series->count) {
        series->earlier_files_end_ns = series->latest_ns;
        capture_file_close(&series->file);
        if ((status = capture_file_open(&series->file, series->member[++series->current].path)))
            return status;
    }
    return status > 0 && series->count > 1 && record->time_ns ? check_time(series, record->time_ns) : status;
}
