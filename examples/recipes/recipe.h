/* Recipes are tests too: each ends with an error unless what it expects is so. */
#ifndef RECIPE_H
#define RECIPE_H

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0                                                                         \
                 : ((void)fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition),  \
                    exit(EXIT_FAILURE)))

#endif
