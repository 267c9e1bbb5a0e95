/* Reads a member of a JSON object. One that is absent, or of another type, gives NULL or 0. */
#pragma once

#include <jansson.h>
#include <stdio.h>

static inline const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline json_int_t count_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* An integer or a real. */
static inline double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* Prints `object` on one line, and releases it. */
void print_json_line(FILE *file, json_t *object);
