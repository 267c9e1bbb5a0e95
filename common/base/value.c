#include "common/base/value.h"

#include "common/base/error.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <math.h>
#include <netinet/ether.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *value_choice_name(const char *choices, int index)
{
    static _Thread_local char names[4][32];
    static _Thread_local unsigned calls;

    for (; index > 0 && *choices; choices++)
        index -= *choices == '|';
    char *name = names[calls++ % COUNT_OF(names)];
    snprintf(name, sizeof(names[0]), "%.*s", (int)strcspn(choices, "|"), choices);
    return name;
}

static int find_choice(const char *choices, const char *text)
{
    for (int index = 0; *value_choice_name(choices, index); index++)
        if (!strcasecmp(value_choice_name(choices, index), text))
            return index;
    return -1;
}

static int parse_number(const struct value_spec *spec, const char *text, double *number)
{
    char *rest;
    *number = strtod(text, &rest);
    bool has_digits = rest != text;
    rest += strspn(rest, " ");
    if (spec->kind != VALUE_NUMBER && *rest && strchr("kKMG", *rest)) {
        *number *= *rest == 'G' ? 1e9 : *rest == 'M' ? 1e6 : 1e3;
        rest++;
    }
    if (spec->kind == VALUE_RATE && !strcasecmp(rest, "Hz"))
        rest += 2;

    bool whole = spec->kind == VALUE_COUNT;
    if (!has_digits || *rest || (whole && fabs(*number - round(*number)) > 1e-6))
        return FAIL(EINVAL, "'%s' is not %s", text,
                    whole                      ? "a whole number"
                    : spec->kind == VALUE_RATE ? "a rate such as 10MHz or 500kHz"
                                               : "a number");
    if (!(*number >= spec->min && *number <= spec->max))
        return FAIL(ERANGE, "%s is outside %.15g to %.15g%s", text, spec->min, spec->max,
                    spec->kind == VALUE_RATE ? " Hz" : "");
    return 0;
}

static int copy_text(char *target, int room, const char *text)
{
    return snprintf(target, room, "%s", text) < room
               ? 0
               : FAIL(ENAMETOOLONG, "longer than %d characters", room - 1);
}

static int parse_numbers(const struct value_spec *spec, struct value_numbers *numbers)
{
    struct value_spec each = *spec;
    each.kind = spec->kind == VALUE_COUNTS ? VALUE_COUNT : VALUE_NUMBER;
    char items[VALUE_PHRASE_BYTES], *rest = memcpy(items, numbers->text, sizeof(items));
    int status = 0;
    while (!status && rest && *rest)
        status = numbers->count == VALUE_NUMBERS_MAX
                     ? FAIL(E2BIG, "more than %d numbers", VALUE_NUMBERS_MAX)
                     : parse_number(&each, strsep(&rest, ","), &numbers->item[numbers->count++]);
    return status;
}

int value_parse(const struct value_spec *spec, const char *text, void *object)
{
    void *target = (char *)object + spec->offset;
    switch (spec->kind) {
    case VALUE_SWITCH: {
        int word = find_choice("no|yes|false|true|off|on|0|1", text);
        *(bool *)target = word % 2;
        return word < 0 ? FAIL(EINVAL, "'%s' is neither yes nor no", text) : 0;
    }
    case VALUE_TEXT:
    case VALUE_PATH:
        return copy_text(target, VALUE_TEXT_BYTES, text);
    case VALUE_WORD: {
        int status = copy_text(target, VALUE_TEXT_BYTES, text);
        for (char *letter = target; *letter; letter++)
            *letter = tolower((unsigned char)*letter);
        return status;
    }
    case VALUE_NUMBERS:
    case VALUE_COUNTS:
        *(struct value_numbers *)target = (struct value_numbers){0};
        return copy_text(target, VALUE_PHRASE_BYTES, text) ? -ENAMETOOLONG : parse_numbers(spec, target);
    case VALUE_PHRASE:
        return copy_text(target, VALUE_PHRASE_BYTES, text);
    case VALUE_LIST: {
        struct value_list *list = target;
        if (list->count == VALUE_LIST_MAX)
            return FAIL(E2BIG, "given more than %d times", VALUE_LIST_MAX);
        list->item[list->count++] = text;
        return 0;
    }
    case VALUE_COUNT: {
        double number;
        int status = parse_number(spec, text, &number);
        if (!status)
            *(uint64_t *)target = llround(number);
        return status;
    }
    case VALUE_NUMBER:
    case VALUE_RATE:
        return parse_number(spec, text, target);
    case VALUE_IPV4:
        return inet_pton(AF_INET, text, target) == 1 ? 0 : FAIL(EINVAL, "'%s' is not an IPv4 address", text);
    case VALUE_MAC:
        return strlen(text) <= strlen("02:00:00:00:00:01") && ether_aton_r(text, target)
                   ? 0
                   : FAIL(EINVAL, "'%s' is not a MAC address such as 02:00:00:00:00:01", text);
    case VALUE_CHOICE:
        *(int *)target = find_choice(spec->argument, text);
        return *(int *)target < 0 ? FAIL(EINVAL, "'%s' is not one of %s", text, spec->argument) : 0;
    }
    abort();
}

void value_print(FILE *file, const struct value_spec *spec, const void *object)
{
    const void *value = (const char *)object + spec->offset;
    char address[INET6_ADDRSTRLEN];
    if (spec->kind == VALUE_COUNT)
        fprintf(file, "%ju", (uintmax_t) * (const uint64_t *)value);
    else if (spec->kind == VALUE_NUMBER || spec->kind == VALUE_RATE)
        fprintf(file, "%.15g", *(const double *)value);
    else
        fputs(spec->kind == VALUE_SWITCH   ? (*(const bool *)value ? "yes" : "no")
              : spec->kind == VALUE_CHOICE ? value_choice_name(spec->argument, *(const int *)value)
              : spec->kind == VALUE_IPV4   ? inet_ntop(AF_INET, value, address, sizeof(address))
              : spec->kind == VALUE_MAC    ? ether_ntoa_r(value, address)
                                           : value,
              file);
}

void value_set_initial(const struct value_spec *table, void *object)
{
    for (const struct value_spec *spec = table; spec->name; spec++)
        if (spec->initial && value_parse(spec, spec->initial, object))
            abort();
}

const struct value_spec *value_find(const struct value_spec *table, const char *name)
{
    char key[64];
    snprintf(key, sizeof(key), "%s", name);
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
    for (const struct value_spec *spec = table; spec->name; spec++)
        if (!strcasecmp(spec->name, key))
            return spec;
    return NULL;
}
