#include "common/base/json.h"

#include <stdlib.h>

void print_json_line(FILE *file, json_t *object)
{
    char *line = json_dumps(object, JSON_REAL_PRECISION(10));
    fprintf(file, "%s\n", line ? line : "null");
    fflush(file);
    free(line);
    json_decref(object);
}
