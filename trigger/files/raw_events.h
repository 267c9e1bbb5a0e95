/* The events of a capture of raw hits, built by the live trigger's own raw path, but with no deadline. */
#pragma once

#include "common/settings/settings.h"
#include "formats/events/event_file.h"
#include "pcap-replay/capture/capture.h"

struct raw_events;

/* All arguments must outlive *opened, which is to be closed even after a failure. */
int raw_events_open(struct raw_events **opened, const struct event_file *file, struct capture_reader *reader,
                    const struct settings *settings);
void raw_events_close(struct raw_events *events);

/* Adds events while batch_has_room(). Fails for a capture without any slice. */
int raw_events_read(struct raw_events *events, struct event_batch *batch);

/* Says in `remarks` what was lost or left out; true if data was lost. */
bool raw_events_remark(const struct raw_events *events, FILE *remarks);
