/* What became of each event that the chain sent, for people and for programs. */
#pragma once

#include "bench/chain/chain.h"

/* sent = processed + empty + merged + unjudged + overflowed + lost */
struct account {
    uint64_t processed, unjudged, overflowed;
    int64_t lost;
    double rate_hz;
    bool nothing_lost;
};

struct account account_of(const struct chain_result *result);

/* Both give the rest of the result too. The first gives a new object. */
json_t *account_json(const struct chain_result *result);
void account_print(FILE *file, const struct chain_config *config, const struct chain_result *result);
