/* Capture files as one stream, in the order of their first timestamps. Their names say nothing: a shell puts
 * a.pcap10 before a.pcap2, and a ring of files (tcpdump -W) may begin at any of them. */
#pragma once

#include "common/input/paths.h"
#include "pcap-replay/capture/file.h"

struct capture_series {
    struct capture_file file;
    struct series_member *member;
    size_t count, current;
    int64_t latest_ns, earlier_files_end_ns;
    int64_t disorder_ns; /* the longest step back so far that was reordering */
};

/* The paths, but not their list, must outlive the series, which is to be closed even after a failure.
 * Fails where the order cannot be told. */
int capture_series_open(struct capture_series *series, struct paths paths);
void capture_series_close(struct capture_series *series);

/* As capture_file_next(). Fails where files overlap in time. */
int capture_series_next(struct capture_series *series, struct capture_record *record);
