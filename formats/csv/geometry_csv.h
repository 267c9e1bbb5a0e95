/* The user's channel map: channel,disk,x_mm,y_mm, and optionally t0_ns and masked. */
#pragma once

#include "common/geometry/geometry.h"

#include <stdio.h>

C_API_BEGIN

/* An empty path gives geometry_default(). An error names the file, the line and the cause. */
int geometry_load(struct geometry *geometry, const char *path);

/* With so many significant digits. FLT_DECIMAL_DIG loads again as the very same geometry. */
void geometry_write(const struct geometry *geometry, int digits, FILE *file);

/* As geometry_write() with FLT_DECIMAL_DIG, for free(). */
char *geometry_text(const struct geometry *geometry);

/* As geometry_load(), from the CSV's text. `name` is for messages. */
int geometry_parse(struct geometry *geometry, const char *name, const char *text);

/* For a geometry that lies inside another file: from now on geometry_load() of `path` gives a copy of it.
 * There is one such at a time, and both arguments must stay. Call it before any thread starts. */
void geometry_provide(const char *path, const struct geometry *geometry);

C_API_END
