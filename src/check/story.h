/* The words of a report: the access, then the lines that explain it, then the fix. */
#ifndef ROOTBALL_CHECK_STORY_H
#define ROOTBALL_CHECK_STORY_H

#include "check/names.h"
#include "check/twins.h"

#pragma GCC visibility push(hidden)

/* A fault, with its bytes found on both sides. */
struct rbi_story {
    const struct rbi_fault *fault;
    struct rbi_message *message;
    const struct rbi_record *record;
    uintptr_t host, address;
    struct rbi_name name;
    const char *who, *did;
};

#define SAY(...) rbi_say(story->message, __VA_ARGS__)
#define AT(origin) rbi_place_of_origin(origin).text

/* ---- story.c: what all stories share ---- */

/* `anchor` is a byte of the block that the access was meant for: the host's, then the device's. */
void rbi_name_story(struct rbi_story *story, uintptr_t anchor);
void rbi_start_on_device(struct rbi_story *story, uintptr_t anchor);
void rbi_start_on_host(struct rbi_story *story);

void rbi_say_access(const struct rbi_story *story);
void rbi_say_origins(const struct rbi_story *story);
const void *rbi_writer_of(uintptr_t written);
void rbi_say_writer(const struct rbi_story *story, const char *who, uintptr_t written);
void rbi_say_wait(const struct rbi_story *story, int queue, const char *before);
const char *rbi_queue_words(int queue, char words[32]);

/* The directive that gives the story's pointer a length, with this lower bound. */
void rbi_say_shape(const struct rbi_story *story, ptrdiff_t first);

/* ---- story_address.c: an access to the wrong place ---- */

void rbi_tell_host_memory(struct rbi_story *story);
void rbi_tell_device_memory(struct rbi_story *story);
void rbi_tell_outside(struct rbi_story *story);
void rbi_tell_released(struct rbi_story *story);

/* ---- story_value.c: a load or a copy of the wrong value ---- */

void rbi_tell_unset_on_device(struct rbi_story *story);
void rbi_tell_unset_on_host(struct rbi_story *story);
void rbi_tell_stale_on_device(struct rbi_story *story);
void rbi_tell_stale_on_host(struct rbi_story *story);
void rbi_tell_undone(struct rbi_story *story);
void rbi_tell_early_read(struct rbi_story *story);
void rbi_tell_early_write(struct rbi_story *story);
void rbi_tell_overtaken(struct rbi_story *story);

/* ---- story_race.c ---- */

void rbi_tell_race(struct rbi_story *story);
void rbi_tell_queue_race(struct rbi_story *story);

#pragma GCC visibility pop

#endif
