#include "trigger/runs/burst_csv.h"

#include "common/base/error.h"

#include <signal.h>
#include <string.h>

static void check_write(struct burst_csv *csv)
{
    if (ferror(csv->output.file) && !csv->write_errno)
        csv->write_errno = errno;
}

static int open_next(struct burst_csv *csv, const struct runs *runs)
{
    int status = output_open(&csv->output, run_file_next(&csv->file, runs));
    if (status)
        return status;
    csv->output.is_durable = pattern_has_any(csv->file.pattern);
    signal(SIGXFSZ, SIG_IGN); /* as for accepted events */
    setvbuf(csv->output.file, NULL, _IONBF, 0);
    fprintf(csv->output.file, csv->burst_leads ? "burst,%s,run\n" : "%s,run,burst\n", csv->columns);
    check_write(csv);
    return 0;
}

int burst_csv_open(struct burst_csv *csv, const struct runs *runs)
{
    return csv->file.pattern && !pattern_has_any(csv->file.pattern) ? open_next(csv, runs) : 0;
}

int burst_csv_begin_spill(struct burst_csv *csv, struct runs *runs)
{
    if (!csv->file.pattern || !runs->is_taken)
        return 0;
    int status = csv->output.file ? 0 : open_next(csv, runs);
    if ((csv->has_new_burst = !status))
        run_file_mention(&csv->file, runs);
    return status;
}

void burst_csv_write(struct burst_csv *csv, const struct runs *runs, const char *rows, size_t bytes)
{
    enum { BLOCK_BYTES = 1 << 17, ROW_BYTES_MAX = 1 << 12 };
    static char block[BLOCK_BYTES + ROW_BYTES_MAX];
    if (!csv->output.file || !runs->is_taken || !bytes)
        return;
    char head[16], tail[32], *end = block;
    size_t head_bytes = csv->burst_leads ? sprintf(head, "%u,", runs->now.burst) : 0,
           tail_bytes = csv->burst_leads ? sprintf(tail, ",%u\n", runs->now.run)
                                         : sprintf(tail, ",%u,%u\n", runs->now.run, runs->now.burst);
    for (const char *row = rows, *newline; row < rows + bytes; row = newline + 1) {
        newline = rawmemchr(row, '\n');
        assert(newline - row + head_bytes + tail_bytes <= ROW_BYTES_MAX);
        end = mempcpy(mempcpy(mempcpy(end, head, head_bytes), row, newline - row), tail, tail_bytes);
        if (end >= block + BLOCK_BYTES || newline + 1 == rows + bytes) {
            fwrite(block, 1, end - block, csv->output.file);
            check_write(csv);
            end = block;
        }
    }
}

int burst_csv_settle(struct burst_csv *csv, const struct runs *runs, int status)
{
    if (csv->has_new_burst && csv->is_live && !status)
        output_keep(&csv->output);
    csv->has_new_burst = false;
    return csv->output.file && (status || run_file_is_over(&csv->file, runs)) ? burst_csv_close(csv, status)
                                                                              : status;
}

int burst_csv_close(struct burst_csv *csv, int status)
{
    if (!status && burst_csv_has_failed(csv))
        status = FAIL(csv->write_errno, "%s: %s", csv->output.name, strerror(csv->write_errno));
    return output_close(&csv->output, status);
}
