/* The live commands' results in words. Each function prints lines that begin with a label. */
#pragma once

#include "pcap-replay/sweep.h"
#include "trigger/books/l0_books.h"

/* A count with its thousands apart. Valid until the eighth call after. */
const char *summary_count(uint64_t count);

/* What ran where, from trigger_stop()'s summary. */
void summary_print_trigger(FILE *file, const json_t *trigger);
void summary_print_threads(FILE *file, const json_t *threads);

/* The count and what it counts, under a label; nothing if it is 0. */
void summary_print_cause(FILE *file, uint64_t count, const char *what);

/* If anything was lost, why. */
void summary_print_losses(FILE *file, const struct books *books);

/* All of the above, with the packets and events that went in and out. */
void summary_print_run(FILE *file, const json_t *trigger, const struct books *books);

void summary_print_sending(FILE *file, const struct replay_result *result, const struct feed_counts *left);
void summary_print_answers(FILE *file, const struct replay_result *result);
void summary_print_sweep(FILE *file, const struct sweep *sweep);
