/* `hits`: a row for each leading edge, with the time to its trailing one. */
#pragma once

#include "analysis/hits/decoding.h"

#include <jansson.h>

/* `csv` may be NULL, to count only. */
int hits_list(struct paths paths, const struct settings *settings, FILE *csv, struct decoded_counts *counts);

bool decoded_counts_show_loss(const struct decoded_counts *counts);
json_t *decoded_counts_json(const struct decoded_counts *counts);
void decoded_counts_print(FILE *file, const struct decoded_counts *counts);
