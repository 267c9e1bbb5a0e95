/* A replay's result as one HTML page that needs no other file and no script. */
#pragma once

#include "common/settings/settings.h"
#include "pcap-replay/verdict.h"

/* No text here is taken for markup. */
struct report {
    const char *capture;
    const char *breakdown; /* why the replay did not come to its end; or NULL, and then the next two count */
    const struct failures *failures;
    const char *success; /* said if there is no failure */
    bool is_cut_short, is_virtual;
    const char *summary; /* the figures, as printed */
    const struct replay_result *result;
    double limit_ns; /* --max-latency; 0 for none */
    const struct value_spec *flags;
    const void *options;
    const struct settings *settings;
};

void report_write(const struct report *report, FILE *page);

/* For other such pages. The first returns a stream that writes to the page as text, and the second closes it.
 */
FILE *report_begin(FILE *page);
void report_end(FILE *page, FILE *text, const struct settings *settings);

/* The percentiles and the charts. The result must have an answer. */
void report_write_latency(const struct report *report, FILE *page);
