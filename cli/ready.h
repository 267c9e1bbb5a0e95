/* The line with which `run` says that packets may come. */
#pragma once

#include "trigger/trigger.h"

void say_ready(const struct trigger *trigger);
