/* The events of a captured board stream, built as the live trigger builds them. */
#pragma once

#include "common/settings/settings.h"
#include "formats/events/event_file.h"

struct capture_events;

/* Reads `file`'s paths. It must outlive *events, which is to be closed even after a failure. */
int capture_events_open(struct capture_events **events, struct event_file *file,
                        const struct settings *settings);
void capture_events_close(struct capture_events *events);

/* Adds events while batch_has_room(). Fails for a capture without any packet of the boards. */
int capture_events_read(struct capture_events *events, struct event_batch *batch);

/* What the packets read so far take in a plain pcap file. */
double capture_events_bytes(const struct capture_events *events);

/* Says in `remarks` how many packets or frames were lost in each way. True if data was. */
bool capture_events_remark(const struct capture_events *events, FILE *remarks);
