/* Boards that send raw hits: TEL62s or DiRICHes, whose triggers tile time. They stamp both edges of every
 * pulse. */
#pragma once

#include "formats/raw/edge.h"
#include "fpga-sim/boards/links.h"

/* No particle comes before this, when the burst's first slice has begun. */
enum { TDCS_FIRST_FINE = SLICE_PHASE_FINE + 64 };

struct tdcs;

/* Fails for settings that the model cannot follow. All arguments must outlive *opened, which is to be closed
 * even then. */
int tdcs_open(struct tdcs **opened, const struct settings *settings, const struct geometry *geometry,
              struct links *links);
void tdcs_close(struct tdcs *tdcs);

/* Takes a particle, in time order. False if dead time leaves it no hit. `span` is of its hits, less the
 * boards' offsets. */
bool tdcs_add(struct tdcs *tdcs, const struct particle *particle, struct cluster_span *span);

/* How many frames the last hits take to come, after the beam's. */
unsigned tdcs_tail_frames(const struct board_settings *boards);

/* Sends the slices that end with the next frame, from 0. Every particle up to SLICE_PHASE_FINE past its end
 * must have been added. */
int tdcs_send_frame(struct tdcs *tdcs, bool ends_burst);

/* The fine counts that this channel really has; CHANNELS_MAX + a source's index for its reference channel. */
struct fine_range tdcs_fine_range(const struct model_settings *settings, unsigned channel);
