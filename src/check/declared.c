/* A kernel finds the device's contents in declare variables, so the host's are put aside first. */
#include "check/twins.h"

#include <pthread.h>
#include <string.h>

struct saved {
    struct saved *next;
    const struct rbi_declared *variable;
    uint8_t contents[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct saved *_Atomic saved_variables;

static struct saved *saved_for(const struct rbi_declared *variable)
{
    struct saved *saved = variable ? saved_variables : NULL;
    while (saved && saved->variable != variable)
        saved = saved->next;
    return saved;
}

void rbi_watch_if_declared(uintptr_t host)
{
    const struct rbi_declared *variable = rbi_plugin_declared(host);
    pthread_mutex_lock(&lock);
    if (variable && !saved_for(variable)) {
        struct saved *saved = rbi_check_allocate(sizeof *saved + variable->size);
        *saved = (struct saved){saved_variables, variable};
        saved_variables = saved;
    }
    pthread_mutex_unlock(&lock);
}

void rbi_save_declared(void)
{
    for (struct saved *saved = saved_variables; saved; saved = saved->next)
        memcpy(saved->contents, (const void *)saved->variable->host, saved->variable->size);
}

const uint8_t *rbi_host_values(uintptr_t host)
{
    const struct saved *saved =
        saved_variables && rbi_checked.kernel ? saved_for(rbi_plugin_declared(host)) : NULL;
    return saved ? saved->contents + (host - saved->variable->host) : (const uint8_t *)host;
}
