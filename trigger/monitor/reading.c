#include "trigger/monitor/reading.h"

#include "common/base/clock.h"

void reading_finish(struct reading *reading, const char *fault, bool is_choked, bool in_spill)
{
    reading->at_ns = clock_ns();
    reading->state = fault || link_states_first_down(&reading->links) ? STATE_FAULT
                     : is_choked                                      ? STATE_CHOKED
                     : in_spill                                       ? STATE_SPILL
                     : reading->spills                                ? STATE_BETWEEN_SPILLS
                                                                      : STATE_WAITING;
    snprintf(reading->fault, sizeof(reading->fault), "%.511s", fault ? fault : "");
}
