/* The user's map of the straws' readout: channel,chamber,view,plane,straw. docs/tracks.md describes it. */
#pragma once

#include "common/straws/straws.h"

/* An error names the file, the line and the cause. */
int straw_map_load(struct straw_map *map, const char *path);

/* The same from the CSV's text. `name` is for messages. */
int straw_map_parse(struct straw_map *map, const char *name, const char *text);

/* As a CSV that gives the same map again, for free(). */
char *straw_map_text(const struct straw_map *map);
