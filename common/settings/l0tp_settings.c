#include "common/settings/l0tp_settings.h"

#include "common/base/error.h"

#include <string.h>

#define AT(field) offsetof(struct l0tp_settings, field)

// clang-format off
#define MASK_ROW(number, initial) \
    {"mask" #number, VALUE_PHRASE, AT(mask[number]), "MASK", initial, "a physics mask", 0, 0}
#define INPUT_ROWS(name, index)                                                                            \
    {name "_cut_fine", VALUE_COUNT, AT(input[index].cut_fine), "N", "64",                                  \
     "its primitives match when nearer than this", 1, 256},                                                \
    {name "_skip", VALUE_COUNT, AT(input[index].skip), "N", "0",                                           \
     "its first packets of a burst that are passed over", 0, L0TP_SKIP_MAX}
// clang-format on

const struct value_spec l0tp_settings_table[] = {
    {"reference", VALUE_CHOICE, AT(reference), L0TP_INPUT_NAMES, "rich", "the input that others are timed by",
     0, 0},
    {"control", VALUE_CHOICE, AT(control), L0TP_INPUT_NAMES, "chod", "the same for the control mask", 0, 0},
    MASK_ROW(0, "rich:13"),
    MASK_ROW(1, "rich:5 !muv3 !lkr:8"),
    MASK_ROW(2, "rich /1000"),
    MASK_ROW(3, "rich:6 !muv3 /20"),
    MASK_ROW(4, NULL),
    MASK_ROW(5, NULL),
    MASK_ROW(6, NULL),
    MASK_ROW(7, NULL),
    MASK_ROW(8, NULL),
    MASK_ROW(9, NULL),
    MASK_ROW(10, NULL),
    MASK_ROW(11, NULL),
    MASK_ROW(12, NULL),
    MASK_ROW(13, NULL),
    MASK_ROW(14, NULL),
    MASK_ROW(15, NULL),
    {"control_mask", VALUE_PHRASE, AT(mask[L0TP_CONTROL_MASK]), "MASK", NULL, "the control trigger", 0, 0},
    {"fine_bits", VALUE_COUNT, AT(fine_bits), "N", "2", "a slot is a clock period, halved so many times", 0,
     3},
    {"spacing_periods", VALUE_COUNT, AT(spacing_periods), "N", "1", "least time between triggers", 1, 1e6},
    {"latency_us", VALUE_NUMBER, AT(latency_us), "US", "800", "triggers leave this long after their event", 1,
     817},
    {"choke_us", VALUE_NUMBERS, AT(choke_us), "LIST", NULL, "when in each burst choke goes on, off, on...", 0,
     1e8},
    {"error_us", VALUE_NUMBERS, AT(error_us), "LIST", NULL, "the same for error", 0, 1e8},
    INPUT_ROWS("chod", L0TP_CHOD),
    INPUT_ROWS("rich", L0TP_RICH),
    INPUT_ROWS("lav", L0TP_LAV),
    INPUT_ROWS("muv3", L0TP_MUV3),
    INPUT_ROWS("newchod", L0TP_NEWCHOD),
    INPUT_ROWS("talk", L0TP_TALK),
    INPUT_ROWS("lkr", L0TP_LKR),
    {0},
};

static int parse_term(struct l0tp_mask *mask, char *term)
{
    static const struct value_spec input_spec = {.kind = VALUE_CHOICE, .argument = L0TP_INPUT_NAMES},
                                   bit_spec = {.kind = VALUE_COUNT, .max = 15},
                                   downscale_spec = {.kind = VALUE_COUNT, .min = 1, .max = 1e9};
    if (term[0] == '/')
        return mask->downscale ? FAIL(EINVAL, "two downscales")
                               : value_parse(&downscale_spec, term + 1, &mask->downscale);

    bool veto = term[0] == '!';
    char *bit_text = term + veto, *name = strsep(&bit_text, ":");
    int input;
    uint64_t bit;
    if (value_parse(&input_spec, name, &input) || value_parse(&bit_spec, bit_text ? bit_text : "14", &bit))
        return -EINVAL;
    if (mask->cared[input] >> bit & 1)
        return FAIL(EINVAL, "bit %d of %s is named twice", (int)bit, name);
    mask->cared[input] |= 1U << bit;
    mask->wanted[input] |= !veto << bit;
    return 0;
}

int l0tp_settings_parse(void *settings, size_t mask_offset)
{
    struct l0tp_mask *mask = (struct l0tp_mask *)((char *)settings + mask_offset);
    memset(mask->cared, 0, sizeof(*mask) - offsetof(struct l0tp_mask, cared));
    char terms[VALUE_PHRASE_BYTES], *rest = memcpy(terms, mask->text, sizeof(terms));
    bool in_use = false;
    for (char *term; (term = strtok_r(rest, " \t,+", &rest)); in_use = true)
        if (parse_term(mask, term))
            return FAIL(EINVAL, "%s (a mask reads like 'rich:1 !muv3 /200')", error_message());
    mask->downscale = MAX(mask->downscale, in_use);
    return 0;
}
