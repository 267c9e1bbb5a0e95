/* JSON as the commands print it. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* Prints `object` on one line, and releases it. */
void print_json_line(FILE *file, json_t *object);

/* A new string such as "2027-01-04T20:15:02.125Z", for a time since 1970; or null for 0. */
json_t *json_utc(int64_t utc_ns);
