/* A CSV that the trigger writes as it goes, in one file or in many. Its rows get their run and burst. Main
 * thread only. All functions leave one alone that has no pattern. */
#pragma once

#include "common/base/output.h"
#include "trigger/runs/runs.h"

struct burst_csv {
    struct run_file file;
    const char *columns; /* without the two, and without a newline */
    bool burst_leads;    /* it is the first column and the run the last; or else they are the last two */
    bool is_live;        /* it cannot be made again, so its finished bursts are kept whatever fails later */
    struct output output;
    bool has_new_burst;
    int write_errno;
};

/* For one whose pattern and columns are set. A plain name is opened at once, so that a mistake shows. */
int burst_csv_open(struct burst_csv *csv, const struct runs *runs);

int burst_csv_begin_spill(struct burst_csv *csv, struct runs *runs);

/* Whole rows of the present spill. A kill leaves none cut. */
void burst_csv_write(struct burst_csv *csv, const struct runs *runs, const char *rows, size_t bytes);

static inline bool burst_csv_has_failed(const struct burst_csv *csv)
{
    return csv->output.file && csv->write_errno;
}

/* Between spills: puts the file in place if no more belongs in it. Both are as output_close(). */
int burst_csv_settle(struct burst_csv *csv, const struct runs *runs, int status);
int burst_csv_close(struct burst_csv *csv, int status);
