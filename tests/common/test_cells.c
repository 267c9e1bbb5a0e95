/* The frame ring's writer, as a reader that goes by tags sees it. */
#include "common/frame_ring/host.h"
#include "tests/support/support.h"

/* The GPU takes any word with the lap's tag for a new one. So no word may have that tag before it is written.
 */
static void no_old_word_lives_until_its_tag_comes_round(void **state)
{
    struct frame_ring *frame_ring;
    assert_int_equal(frame_ring_open(&frame_ring), 0);
    alignas(CACHE_LINE_BYTES) uint32_t words[1 + EVENT_HITS_MAX] = {0};
    for (uint64_t lap = 0; lap <= 2 * TAG_LAPS; lap++) {
        for (uint64_t cell = lap * FRAME_RING_CELLS; cell % FRAME_RING_CELLS < TAG_LAPS; cell++) {
            for (unsigned word = 0; word < CELL_WORDS; word++)
                assert_false(word_has_tag(frame_ring->words[word_place(cell, word)], cell_tag(cell)));
            frame_ring_write(frame_ring, cell, words, lap ? 1 : CELL_WORDS - 1);
        }
    }
    frame_ring_close(frame_ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_old_word_lives_until_its_tag_comes_round)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
