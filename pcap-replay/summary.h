/* A replay's results in words. Each function prints lines that begin with a label. */
#pragma once

#include "pcap-replay/sweep.h"

void replay_print_sending(FILE *file, const struct replay_result *result, const struct feed_counts *left);
void replay_print_answers(FILE *file, const struct replay_result *result);
void sweep_print(FILE *file, const struct sweep *sweep);
