/* Knapsack by dynamic programming over capacities, in contest style: it prints one number.
 *
 *   cc -O2 -o knapsack_table examples/knapsack_table.c
 *   backbench check knapsack cmd:./knapsack_table
 */
#include <stdio.h>

enum { MAX_CAPACITY = 1000000 };
static long long best[MAX_CAPACITY + 1];

static int decline(const char *reason) {
    printf("unsupported %s\n", reason);
    return 0;
}

int main(void) {
    long long n, capacity, value, weight;
    if (scanf("%lld %lld", &n, &capacity) != 2) return 1;
    if (capacity > MAX_CAPACITY) return decline("the table holds capacities up to a million");
    for (long long item = 0; item < n; item++) {
        if (scanf("%lld %lld", &value, &weight) != 2) return 1;
        if (value > (1LL << 62) / n) return decline("the values may overflow 64 bits");
        for (long long room = capacity; room >= weight; room--)
            if (best[room - weight] + value > best[room]) best[room] = best[room - weight] + value;
    }
    printf("%lld\n", best[capacity]);
    return 0;
}
