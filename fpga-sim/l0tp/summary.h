/* What `sim l0tp` prints. */
#pragma once

#include "fpga-sim/l0tp/l0tp.h"

#include <jansson.h>

/* A new object. `refused` counts the datagrams that never reached the model. */
json_t *l0tp_summary_json(const struct l0tp *l0tp, const struct l0tp_settings *settings, uint64_t refused);
void l0tp_summary_print(FILE *file, const struct l0tp *l0tp, const struct l0tp_settings *settings,
                        uint64_t refused);

/* Its key in the settings; valid until the next call. */
const char *l0tp_mask_name(unsigned mask);
