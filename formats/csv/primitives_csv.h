/* Primitives as rows of CSV: docs/replay.md describes the columns. */
#pragma once

#include "common/event/burst.h"
#include "formats/wire/mtp.h"

#include <stdio.h>

#define PRIMITIVES_CSV_HEADER "spill,frame,time_fine,id,run,burst\n"

/* Those of one MTP. */
void primitives_csv_write(FILE *file, uint16_t spill, struct burst_id id, const struct primitive *primitives,
                          uint8_t count);
