/* A memif listener's socket file, which one that was killed leaves behind. */
#pragma once

/* Removes the file if it is a socket that nothing is bound to, and fails if anything else is there. Until
 * `*lock_fd` is closed, which is once the new socket is bound, no other trigger looks. It may be -1. */
int memif_claim_socket(const char *path, int *lock_fd);
