/* Writes programs that try inferred data. data_programs.sh builds and judges them.
 *
 * A deep one leans on deep copies, has every update that it needs, and must print what it prints
 * with no OpenACC. A standard one names all that it moves, may well read stale values, and must
 * print what it prints under --shallow. */
#ifndef ROOTBALL_TESTS_GENERATE_DATA_H
#define ROOTBALL_TESTS_GENERATE_DATA_H

#include <stdbool.h>

int pick(int count);

static inline bool chance(int one_in)
{
    return pick(one_in) == 0;
}

#define ONE_OF(...)                                                                                \
    ((const char *[]){                                                                             \
        __VA_ARGS__})[pick((int)(sizeof(const char *[]){__VA_ARGS__} / sizeof(char *)))]

/* The text stays valid for the next several calls. */
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));
void line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The directive and the loop of a kernel that sets `target` from `source`, for i in a range. */
void write_kernel(const char *clauses, const char *first, const char *end, const char *target,
                  const char *source);

/* Each writes its types, and the function scenario_SEED. */
void write_deep(int seed);
void write_standard(int seed);

#endif
