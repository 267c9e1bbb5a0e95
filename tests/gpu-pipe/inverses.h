#pragma once

#include "common/base/base.h"

C_API_BEGIN

/* Tries every float of exact_inverse()'s range on the GPU, and counts those for which division differs. */
int count_inexact_inverses(unsigned *count);

C_API_END
