#include "gpu-pipe/levels/judge.h"

#include "common/base/error.h"
#include "formats/wire/mtp.h"

static bool names_mask(const struct menu *menu, unsigned mask)
{
    enum { INDEX = offsetof(union quantities, l0_mask) / sizeof(float) };
    for (unsigned i = 0; i < menu->clause_count; i++) {
        struct range range = menu->clause[i].range[INDEX];
        if (range.low != UNMEASURED && range.low <= mask && mask <= range.high)
            return true;
    }
    return false;
}

int judge_make(struct judge *judge, const struct menu_settings *menu, const struct l0tp_settings *l0tp,
               struct apparatus apparatus)
{
    struct judge made = {0};
    int status = menu_make(&made.menu, menu, MENU_L2, apparatus);
    if (status)
        return status;
    for (unsigned line = 0; line < MENU_LINES; line++)
        made.downscale[line] = menu->line[MENU_L2][line].downscale;
    for (unsigned mask = 0; mask <= L0TP_CONTROL_MASK; mask++)
        if ((mask == L0TP_CONTROL_MASK || l0tp->mask[mask].downscale > 1) && !names_mask(&made.menu, mask))
            made.sample_masks |= 1U << mask;
    *judge = made;
    return 0;
}

static uint32_t fired_masks(const struct l0tp_trigger *trigger)
{
    return trigger->masks | (trigger->word & L0TP_CONTROL ? 1U << L0TP_CONTROL_MASK : 0);
}

static enum level_pass pass_of(const struct judge *judge, const struct l0tp_trigger *trigger,
                               enum event_flaw flaw)
{
    if (l0tp_is_special(trigger->word))
        return PASS_SPECIAL;
    if (flaw)
        return flaw == EVENT_TOO_LARGE ? PASS_TOO_LARGE : PASS_INCOMPLETE;
    if (trigger->id[L0TP_RICH] & (PRIMITIVE_UNJUDGED | PRIMITIVE_FRAME_UNJUDGED))
        return PASS_UNJUDGED;
    return fired_masks(trigger) & judge->sample_masks ? PASS_SAMPLE : PASS_NONE;
}

/* Tries the candidate under each mask, the lowest last, or under none if none is known. */
static uint32_t lines_of(const struct menu *menu, union quantities *candidate, uint32_t masks)
{
    uint32_t lines = masks ? 0 : menu_lines(menu, candidate);
    while (masks) {
        int mask = 31 - __builtin_clz(masks);
        candidate->l0_mask = mask;
        lines |= menu_lines(menu, candidate);
        masks ^= 1U << mask;
    }
    return lines;
}

void judge_event(const struct judge *judge, const struct level_event *event, enum event_flaw flaw,
                 struct level_verdict *verdict)
{
    verdict->pass = pass_of(judge, &event->trigger, flaw);
    verdict->matched = verdict->lines = 0;
    for (unsigned i = 0; i < verdict->candidate_count; i++)
        verdict->matched |= lines_of(&judge->menu, &verdict->candidate[i], fired_masks(&event->trigger));
    for (unsigned left = verdict->matched; left; left &= left - 1) {
        int line = __builtin_ctz(left);
        verdict->lines |= (event->number % judge->downscale[line] == 0) << line;
    }
}
