/* Stands in for the runtime: it runs `start`, and offers a few functions to call. */
#include <inttypes.h>
#include <stdio.h>

extern void start(int64_t seven, double half, int64_t nine);

int64_t host_cell = 1234;

void print(int64_t word) { printf("%" PRId64 "\n", word); }

void print_float(double value) { printf("%g\n", value); }

void print_text(const char *text) { puts(text); }

double weigh(int64_t a, double x, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f, int64_t g) {
    return x + a + 10 * b + 100 * c + 1000 * d + 10000 * (e - f) + g;
}

int64_t twice(int64_t word) { return 2 * word; }

int main(void) {
    start(7, 0.5, 9);
    return 0;
}
