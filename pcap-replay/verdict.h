/* What a replay's result means, in words. Main thread only. */
#pragma once

#include "pcap-replay/result.h"

#include <stdio.h>

#define BUDGET_NAMES "met|missed|not_tested"
enum budget { BUDGET_MET, BUDGET_MISSED, BUDGET_NOT_TESTED };

/* Zeroed has none. */
struct failures {
    unsigned count;
    bool is_loss; /* any of them */
    struct failure {
        const char *kind; /* as in the JSON */
        char text[640];
    } failure[10];
};

__attribute__((format(printf, 4, 5))) void failures_add(struct failures *failures, const char *kind,
                                                        bool is_loss, const char *format, ...);

/* One for each kind that replay_shows_loss() stands for. */
void failures_add_answers(struct failures *failures, const struct replay_result *result);

/* Of LATE_NS itself, which a stretched budget does not test. */
enum budget replay_budget(const struct replay_result *result);

/* Each is a sentence with no newline. The second needs an answer. */
void replay_print_budget(FILE *file, const struct replay_result *result);
void replay_print_slowest(FILE *file, const struct replay_result *result);
