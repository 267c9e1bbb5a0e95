/* The payload of the L0 trigger processor's own fragment, which tells the farm why it triggered. */
#pragma once

#include "formats/mep/l0tp_trigger.h"
#include "formats/mep/mep.h"

enum { L0TP_RECORD_SUB_ID = 3, L0TP_RECORD_BYTES = 96 - MEP_FRAGMENT_HEADER_BYTES };

/* Takes any bytes. A failure is -EINVAL, with the cause as the message. */
int l0tp_record_decode(const struct mep_fragment *fragment, struct l0tp_trigger *trigger);

/* The trigger's timestamp travels in the fragment's header. */
void l0tp_record_encode(uint8_t payload[L0TP_RECORD_BYTES], const struct l0tp_trigger *trigger,
                        const struct l0tp_trigger *previous);
