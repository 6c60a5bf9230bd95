/* The baseline for counting queens: recursive bitmasks with mirror symmetry.
 *
 *     gcc -O3 -o queens queens.c && ./queens 15
 *
 * Prints the count and the seconds that counting took, so the start of the process is not timed.
 */
#define _POSIX_C_SOURCE 199309L
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Completions with this row's queen on one of `safe`, which is not empty. `vacant` holds the unused columns;
 * `left` and `right` hold the squares of this row that are attacked along a diagonal. */
static uint64_t count(uint32_t safe, uint32_t vacant, uint32_t left, uint32_t right) {
    if (!(vacant & (vacant - 1))) return 1; /* the last row, and its one square is safe */
    uint64_t total = 0;
    do {
        uint32_t queen = safe & -safe;
        safe ^= queen;
        uint32_t next_left = (left | queen) << 1, next_right = (right | queen) >> 1;
        uint32_t next_safe = (vacant ^ queen) & ~(next_left | next_right);
        if (next_safe) total += count(next_safe, vacant ^ queen, next_left, next_right); /* no call for a dead end */
    } while (safe);
    return total;
}

/* Of a solution and its mirror image, one has its first queen off the middle column in the low half. */
static uint64_t count_board(int n) {
    if (n == 1) return 1;
    uint32_t all = UINT32_MAX >> (32 - n), low_half = (1u << n / 2) - 1, middle = 1u << n / 2;
    uint64_t half = count(low_half, all, 0, 0);
    uint32_t below_middle = low_half & ~(middle >> 1);
    if (n % 2 && below_middle) half += count(below_middle, all ^ middle, middle << 1, middle >> 1);
    return 2 * half;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    int n = argc == 2 ? atoi(argv[1]) : 0;
    if (n < 1 || n > 32) {
        fputs("usage: queens N, with N from 1 to 32\n", stderr);
        return 2;
    }
    double started = now();
    volatile uint64_t total = count_board(n); /* volatile keeps the work between the two clock readings */
    double seconds = now() - started;
    printf("%llu %.6f\n", (unsigned long long)total, seconds);
    return 0;
}
