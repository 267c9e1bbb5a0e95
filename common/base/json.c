#include "common/base/json.h"

#include "common/base/clock.h"

#include <stdlib.h>

void print_json_line(FILE *file, json_t *object)
{
    char *line = json_dumps(object, JSON_REAL_PRECISION(10));
    fprintf(file, "%s\n", line ? line : "null");
    fflush(file);
    free(line);
    json_decref(object);
}

json_t *json_utc(int64_t utc_ns)
{
    char text[32];
    struct tm parts;
    strftime(text, sizeof(text), "%FT%T", gmtime_r(&(time_t){utc_ns / NS_PER_S}, &parts));
    return utc_ns ? json_sprintf("%s.%03dZ", text, (int)(utc_ns % NS_PER_S / 1000000)) : json_null();
}
