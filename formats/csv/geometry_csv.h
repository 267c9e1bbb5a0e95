/* The user's channel map: channel,disk,x_mm,y_mm, and optionally t0_ns and masked. */
#pragma once

#include "common/geometry/geometry.h"

#include <stdio.h>

C_API_BEGIN

/* An empty path gives geometry_default(). An error names the file, the line and the cause. */
int geometry_load(struct geometry *geometry, const char *path);

/* With so many significant digits. FLT_DECIMAL_DIG loads again as the very same geometry. */
void geometry_write(const struct geometry *geometry, int digits, FILE *file);

C_API_END
