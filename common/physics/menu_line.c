#include "common/base/error.h"
#include "common/physics/menu_settings.h"

#include <float.h>
#include <string.h>

#define BLANKS " \t"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

static int find_quantity(const char *name, enum menu_level level)
{
#define LISTED(quantity) " " #quantity
#define NAMED(quantity) #quantity,
    static const char *const names[] = {L2_QUANTITIES(NAMED)};
    for (int i = 0; i < QUANTITY_COUNT; i++)
        if (!strcasecmp(names[i], name))
            return level == MENU_L0 && i >= L0_QUANTITY_COUNT
                       ? FAIL(EINVAL, "%s needs tracks, which only the 'accept' lines have", name)
                       : i;
    return FAIL(EINVAL, "'%s' is not one of%s", name,
                level == MENU_L0 ? L0_QUANTITIES(LISTED) : L2_QUANTITIES(LISTED));
}

/* An end that is left out stays as it is. */
static int parse_end(char *text, float *end)
{
    static const struct value_spec spec = {.kind = VALUE_NUMBER, .min = -1e9, .max = 1e9};
    double number = *end;
    text = trim(text);
    int status = *text ? value_parse(&spec, text, &number) : 0;
    *end = number;
    return status;
}

static int parse_range(struct clause *clause, char *term, enum menu_level level)
{
    char *low = term, *name = strsep(&low, BLANKS);
    int quantity = find_quantity(name, level);
    if (quantity < 0)
        return quantity;
    struct range *range = &clause->range[quantity];
    if (range->low != UNMEASURED)
        return FAIL(EINVAL, "%s has two ranges: put '|' between alternatives", name);
    if (!low)
        return FAIL(EINVAL, "%s needs a range", name);
    if (strstr(low, "..."))
        return FAIL(EINVAL, "%s: a range has two dots, not three", name);

    char *dots = strstr(low, ".."), *high = dots ? dots + 2 : low;
    if (dots)
        *dots = '\0';
    range->low = -FLT_MAX;
    if (parse_end(low, &range->low) || parse_end(high, &range->high))
        return FAIL(EINVAL, "%s: %s", name, error_message());
    return range->low > range->high ? FAIL(EINVAL, "the range of %s ends before it begins", name) : 0;
}

static int parse_clause(struct menu_line *line, char *terms, enum menu_level level)
{
    if (line->clause_count == LINE_CLAUSES)
        return FAIL(E2BIG, "more than %d alternatives", LINE_CLAUSES);
    struct clause *clause = &line->clause[line->clause_count++];
    for (int i = 0; i < QUANTITY_COUNT; i++)
        clause->range[i] = (struct range){UNMEASURED, INFINITY};
    int status = 0;
    while (!status && terms && *(terms = trim(terms)))
        status = parse_range(clause, trim(strsep(&terms, ",")), level);
    return status;
}

static int parse_downscale(struct menu_line *line, char *text, enum menu_level level)
{
    static const struct value_spec spec = {.kind = VALUE_COUNT, .min = 1, .max = 1e6};
    if (text && level == MENU_L0)
        return FAIL(EINVAL, "a bit is downscaled by the mask that uses it, under [l0tp]");
    return value_parse(&spec, text ? trim(text) : "1", &line->downscale);
}

static int parse_line(struct menu_line *line, char *text, enum menu_level level)
{
    char *name = trim(strsep(&text, ":"));
    if (!text || !*name || name[strspn(name, NAME_LETTERS)] || strlen(name) >= MENU_NAME_BYTES)
        return FAIL(EINVAL,
                    "a line begins with a name of up to %d letters, digits and underscores, and a colon",
                    MENU_NAME_BYTES - 1);
    snprintf(line->name, sizeof(line->name), "%s", name);

    char *clauses = strsep(&text, "/");
    bool has_alternatives = strchr(clauses, '|');
    int status = parse_downscale(line, text, level);
    while (!status && clauses) {
        char *terms = trim(strsep(&clauses, "|"));
        status = has_alternatives && !*terms ? FAIL(EINVAL, "an empty alternative would admit every event")
                                             : parse_clause(line, terms, level);
    }
    return status;
}

int menu_settings_parse(void *settings, size_t line_offset)
{
    enum menu_level level = line_offset < offsetof(struct menu_settings, line[MENU_L2]) ? MENU_L0 : MENU_L2;
    struct menu_line *line = (struct menu_line *)((char *)settings + line_offset);
    memset(line->name, 0, sizeof(*line) - offsetof(struct menu_line, name));
    char copy[VALUE_PHRASE_BYTES], *text = trim(memcpy(copy, line->text, sizeof(copy)));
    if (*text && parse_line(line, text, level))
        return FAIL(EINVAL, "%s (a line reads like 'slow: rings 1, momentum_gev 15..35 | rings 0')",
                    error_message());
    return 0;
}
