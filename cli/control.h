/* Serves `warptrig ctl` and SIGHUP in a running trigger. Changes are made one at a time, in the order in
 * which they came. Main thread only. */
#pragma once

#include "trigger/trigger.h"

/* From now on SIGHUP does not end the process, even under nohup. Without a `folder` there is no socket. */
int control_open(const char *folder);

/* Waits for no client. */
void control_serve(struct trigger *trigger);

/* Tells those who wait that the trigger is ending, and why if `status` is a failure. Its message stays. */
void control_close(int status);

/* What the trigger is doing, in a few words. */
struct path control_state(struct trigger *trigger);
