#include "pickle/arenas.h"

#include "base/report.h"
#include "rootball_pickle.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct arena {
    uintptr_t root;
    void *memory;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *arenas;

static int by_root(const void *a, const void *b)
{
    uintptr_t left = ((const struct arena *)a)->root;
    uintptr_t right = ((const struct arena *)b)->root;
    return (left > right) - (left < right);
}

bool rbi_arenas_add(const void *root, void *memory)
{
    struct arena *arena = malloc(sizeof *arena);
    if (!arena)
        return false;
    *arena = (struct arena){(uintptr_t)root, memory};
    pthread_mutex_lock(&lock);
    bool added = tsearch(arena, &arenas, by_root) != NULL;
    pthread_mutex_unlock(&lock);
    if (!added)
        free(arena);
    return added;
}

rootball_status rootball_free_unpickled(const void *root)
{
    if (!root)
        return ROOTBALL_OK;
    struct arena key = {.root = (uintptr_t)root};
    pthread_mutex_lock(&lock);
    struct arena **node = tfind(&key, &arenas, by_root);
    struct arena *arena = node ? *node : NULL;
    if (arena)
        tdelete(&key, &arenas, by_root);
    pthread_mutex_unlock(&lock);

    if (!arena)
        return rbi_conclude(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                                     "rootball_free_unpickled: %p is no unpickled root, or was "
                                     "freed already\n"
                                     "  fix: pass the pointer that unpickling returned, once",
                                     root),
                            NULL);
    free(arena->memory);
    free(arena);
    return ROOTBALL_OK;
}
