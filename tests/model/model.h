/* A reference model of docs/rules.md: one small record for each byte of the graph's arena, and a
 * loop over all of them for each verb. It shares no code or idea with the engine.
 *
 * The device's pointers are modelled as the host addresses that they stand for. */
#ifndef ROOTBALL_TESTS_MODEL_H
#define ROOTBALL_TESTS_MODEL_H

#include "graph.h"

enum { MODEL_ENTRIES = 4 };

struct model_byte {
    unsigned char holders, writers; /* a bit for each entry */
    unsigned char former_holders;
    bool was_tracked : 1;
    bool named : 1;
    bool tracked : 1;
    bool unset : 1; /* so the device may hold anything */
    bool in_vertex : 1;
    bool in_pointer : 1;
    bool reached : 1, reached_writably : 1;
};

struct model {
    unsigned char *host, *device;
    unsigned char *transferred; /* what last went either way */
    struct model_byte *bytes;
    struct model_entry {
        const struct allocation *root;
        int count;
    } entries[MODEL_ENTRIES];
};

extern struct model model;

void model_start(void);
void model_end(void);

static inline size_t offset_of(const void *host)
{
    return (size_t)((const unsigned char *)host - graph.arena);
}

static inline struct model_byte *byte_at(const void *host)
{
    return &model.bytes[offset_of(host)];
}

/* Marks these bytes and all that their vertices reach, for the verbs below to work on. */
void model_reach(const void *start, size_t size);

/* Around the updates of several entries. One update also relinks the others that share its objects,
 * in any order, so a block that changes hands may either stay or be dropped and sent again. */
void model_begin_handover(void);
void model_end_handover(void);

enum model_send { SEND_NEW_SKELETON, SEND_NEW, SEND_NEW_AND_POINTERS, SEND_ALL };

void model_send(enum model_send what);
void model_receive_reach(void);

/* The entry now holds the reach, and nothing else. */
void model_hold(int entry);

void model_name(int entry, const struct allocation *root);
void model_receive_entry(int entry, bool also_named_by_others);
void model_release(int entry);

/* Fails the test unless the host and a sample of the device are as the model says. */
void model_check(void);

#endif
