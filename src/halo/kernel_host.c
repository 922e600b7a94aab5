/* The halo kernel in C, for devices whose memory the CPU can address. */
#include "halo/kernel.h"

#include "engine/engine.h"

#include <string.h>

static void (*watcher)(uintptr_t address, size_t size);

void rbi_halo_watch(void (*wrote)(uintptr_t address, size_t size))
{
    watcher = wrote;
}

union word {
    uint64_t integer;
    float single;
    double twice;
};

static union word add(union word sum, union word term, const struct rbi_halo_job *job)
{
    if (!job->floating)
        sum.integer += term.integer;
    else if (job->word_size == sizeof(float))
        sum.single += term.single;
    else
        sum.twice += term.twice;
    return sum;
}

static void copy(void *to, const void *from, size_t size)
{
    /* The usual sizes become one move each. */
    if (size == sizeof(uint64_t))
        memcpy(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t))
        memcpy(to, from, sizeof(uint32_t));
    else
        memcpy(to, from, size);
}

static void add_element(char *element, const char *packed, const struct rbi_halo_job *job)
{
    size_t size = job->word_size;
    for (size_t at = 0; at < job->words * size; at += size) {
        union word sum = {0};
        union word term = {0};
        copy(&sum, element + at, size);
        copy(&term, packed + at, size);
        sum = add(sum, term, job);
        copy(element + at, &sum, size);
    }
}

static void run_job(const struct rbi_halo_launch *launch, const struct rbi_halo_job *job)
{
    const struct rbi_halo_entry *entries = (const void *)(launch->table + job->entries);
    const uint64_t *sections = (const void *)(launch->table + job->sections);
    size_t size = (size_t)job->words * job->word_size;
    size_t heads = job->work / job->words;
    for (size_t head = 0; head < heads; head++) {
        uint64_t index = entries[head].target % ((uint64_t)1 << RBI_HALO_INDEX_BITS);
        char *element = (char *)job->array + index * size;
        size_t at = head;
        do {
            char *packed = (char *)launch->buffer +
                           sections[entries[at].target >> RBI_HALO_INDEX_BITS] +
                           entries[at].position * size;
            if (launch->action == RBI_HALO_PACK)
                copy(packed, element, size);
            else if (launch->action == RBI_HALO_OVERWRITE)
                copy(element, packed, size);
            else
                add_element(element, packed, job);
            at = entries[at].next;
        } while (at != 0);
        if (watcher && launch->action != RBI_HALO_PACK)
            watcher((uintptr_t)element, size);
    }
}

static rootball_status run(void *self, rootball_device *device,
                           const struct rbi_halo_launch *launch)
{
    (void)self;
    bool packs = launch->action == RBI_HALO_PACK;
    uintptr_t host = (uintptr_t)launch->host;
    rootball_status status = ROOTBALL_OK;
    if (host && !packs)
        status =
            rbi_copy(device, RBI_TO_DEVICE, (struct rbi_piece){launch->buffer, host, launch->size});
    for (size_t i = 0; status == ROOTBALL_OK && i < launch->job_count; i++)
        run_job(launch, (const struct rbi_halo_job *)launch->jobs + i);
    if (watcher && packs)
        watcher(launch->buffer, launch->size);
    if (host && packs)
        status =
            rbi_copy(device, RBI_TO_HOST, (struct rbi_piece){host, launch->buffer, launch->size});
    return status;
}

const struct rbi_halo_runner rbi_halo_host_runner = {.run = run};
