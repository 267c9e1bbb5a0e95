/* The trigger file: a row for each trigger of the L0TP model. */
#pragma once

#include "formats/csv/csv.h"
#include "formats/mep/l0tp_trigger.h"

void l0tp_csv_write_header(FILE *file);
void l0tp_csv_write(FILE *file, uint64_t burst, const struct l0tp_trigger *trigger);

/* For csv_start(). Only the times are required: a trigger is otherwise a physics one of burst 0, with no
 * mask. */
extern const struct csv_column l0tp_csv_columns[];

/* As csv_next(). The burst must not be below *burst. */
int l0tp_csv_next(struct csv *csv, uint64_t *burst, struct l0tp_trigger *trigger);
