/* The socket in a trigger's state folder. A connection carries one JSON object each way, each in one message.
 */
#pragma once

#include <jansson.h>

enum { CONTROL_MESSAGE_BYTES = 1 << 17 };

/* Each gives a descriptor, or -errno. Only the owner of the folder's lock may listen; its socket does not
 * block, and is open to its user and group. */
int control_listen(const char *folder);
int control_connect(const char *folder);

/* Releases the message. */
int control_send(int socket, json_t *message);

/* NULL with errno: EAGAIN if none has come yet. */
json_t *control_receive(int socket);
