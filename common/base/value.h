/* A named value that a user types, in the settings file or as a flag. */
#pragma once

#include "common/base/base.h"

#include <limits.h>
#include <stdio.h>

enum { VALUE_TEXT_BYTES = PATH_MAX, VALUE_LIST_MAX = 16, VALUE_NUMBERS_MAX = 32 };

/* What fits a line of the settings file beside its key. */
enum { VALUE_PHRASE_BYTES = 170 };

enum value_kind {
    VALUE_SWITCH,  /* bool; as a flag it takes no argument */
    VALUE_TEXT,    /* char[VALUE_TEXT_BYTES] */
    VALUE_WORD,    /* the same, in lower case however it was typed */
    VALUE_PATH,    /* as VALUE_TEXT; in a settings file, relative to that file */
    VALUE_LIST,    /* struct value_list; the flag repeats */
    VALUE_COUNT,   /* uint64_t, from `min` to `max`: 1000, 1e9, 5M, 0x1c */
    VALUE_NUMBER,  /* double, from `min` to `max` */
    VALUE_RATE,    /* double in Hz, from `min` to `max`: 10MHz, 500k, 1e6 */
    VALUE_IPV4,    /* uint32_t in network order */
    VALUE_MAC,     /* uint8_t[6] */
    VALUE_CHOICE,  /* an enum: the index of the word in `argument`, which reads "auto|cuda|cpu" */
    VALUE_NUMBERS, /* struct value_numbers, each from `min` to `max`: 0, 1.5, -2 */
    VALUE_COUNTS,  /* the same, of whole numbers */
    VALUE_PHRASE,  /* char[VALUE_PHRASE_BYTES], at the start of a struct that its settings section fills from
                      it */
};

/* It begins with what was typed, which is how it is printed. */
struct value_numbers {
    char text[VALUE_PHRASE_BYTES];
    unsigned count;
    double item[VALUE_NUMBERS_MAX]; /* 0 past `count` */
};

struct value_list {
    size_t count;
    const char *item[VALUE_LIST_MAX];
};

/* A table of these describes a struct, and ends with a row that has no name. */
struct value_spec {
    const char *name; /* a key as it stands; as a flag, with dashes for underscores */
    enum value_kind kind;
    size_t offset;        /* in the struct */
    const char *argument; /* how help shows the value: "CSV", "N" */
    const char *initial;  /* as a user would type it; NULL leaves zero */
    const char *help;
    double min, max;
};

/* Stores `text` in `object`. A list keeps the pointer. The error says what was expected, but not where. */
int value_parse(const struct value_spec *spec, const char *text, void *object);

/* Prints the value as a user would type it. Not for lists. */
void value_print(FILE *file, const struct value_spec *spec, const void *object);

void value_set_initial(const struct value_spec *table, void *object);

/* The row of that name, in which dashes and underscores are alike; or NULL. */
const struct value_spec *value_find(const struct value_spec *table, const char *name);

/* The word for choice `index` of "a|b|c". Valid until this thread's fourth call after. */
const char *value_choice_name(const char *choices, int index);
