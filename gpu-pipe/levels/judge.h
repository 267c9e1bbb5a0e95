/* L2's decision: the menu's accept lines, and the events that are kept regardless. */
#pragma once

#include "gpu-pipe/levels/levels.h"

struct judge {
    struct menu menu;
    uint64_t downscale[MENU_LINES];
    uint32_t sample_masks; /* bit L0TP_CONTROL_MASK among them */
};

/* Fails as menu_make() does, and then changes nothing. */
int judge_make(struct judge *judge, const struct menu_settings *menu, const struct l0tp_settings *l0tp,
               struct apparatus apparatus);

/* Completes a verdict that has its candidates, or none if the event has a flaw. */
void judge_event(const struct judge *judge, const struct level_event *event, enum event_flaw flaw,
                 struct level_verdict *verdict);
