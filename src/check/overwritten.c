/* Newer values that a copy overwrote with stale ones. That is no fault yet: the bytes are marked on
 * both sides, and the verdict comes when one is read before it is written again.
 *
 * Programs also do this on purpose, to reset the device's data between runs or to restore the
 * host's. Where a copy may be such a reset, the next reader decides. If that is the side that was
 * overwritten, the directive is meant, for good. If it is the other, it would have read stale data
 * without the copy too, and the copy went the wrong way. */
#include "check/overwritten.h"

#include "check/pairs.h"
#include "check/queues.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

enum {
    MOST_UNDOINGS = UINT16_MAX, /* later ones go unmarked */
    LARGEST_SCALAR = 16
};

struct rbi_risk {
    struct rbi_risk *next;
    struct rbi_pair pair;
    enum rbi_direction direction;
    bool is_inferred;
    bool is_superseded; /* the program seems to be done with the newer values */
    bool is_spoilt;     /* they are one filler, over and over */
    bool lost[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known {
    struct rbi_overwrite overwrite;
    _Atomic bool is_meant;
} known[MOST_UNDOINGS + 1];
static uint16_t known_count;
static _Atomic uint32_t last_result; /* on the queues' clock */

static bool has_any(uintptr_t start, size_t size, unsigned flag)
{
    return rbi_first_unlike(start, size, flag, 0) < size;
}

/* Bytes with no partners are a launch's place for a result, or the program's own memory. */
bool rbi_note_results(uintptr_t address, size_t size)
{
    bool any = !rbi_paired_record(address) || has_any(address, size, RBI_NEWER);
    if (any)
        last_result = rbi_queue_clock();
    return any;
}

/* ---- Before a copy ---- */

static struct rbi_pair word_at(struct rbi_pair pair, size_t at)
{
    size_t size = RBI_MIN(pair.size - at, RBI_WORD - (pair.host + at) % RBI_WORD);
    return (struct rbi_pair){pair.host + at, pair.address + at, size, pair.record};
}

/* Adds the bytes of a word that differ and whose state on the device has `flag` alone of `mask`. */
static struct rbi_risk *add_word(struct rbi_risk *risk, struct rbi_pair pair, struct rbi_pair word,
                                 unsigned mask, unsigned flag)
{
    const uint8_t *on_host = (const uint8_t *)word.host, *on_device = (const uint8_t *)word.address;
    for (size_t i = 0; i < word.size; i++) {
        if ((rbi_state_of(word.address + i) & mask) != flag || on_host[i] == on_device[i])
            continue;
        if (!risk) {
            risk = rbi_check_allocate(sizeof *risk + pair.size);
            risk->pair = pair;
        }
        risk->lost[word.host + i - pair.host] = true;
    }
    return risk;
}

/* Stale bytes that have changed all the same were filled by code that the checker cannot see. */
static bool is_refilled(uintptr_t start, size_t size)
{
    return rbi_has_changed(start, (const uint8_t *)start, size, RBI_STATE(start), RBI_STALE);
}

static bool has_news_for_device(struct rbi_pair pair)
{
    for (size_t at = rbi_first_unlike(pair.address, pair.size, RBI_STALE, 0); at < pair.size;) {
        struct rbi_pair word = word_at(pair, at);
        if (rbi_is_newer_on_host(word, (const uint8_t *)word.address))
            return true;
        at += word.size;
    }
    return false;
}

/* Once any result of a kernel has been fetched, the rest of what it wrote may be scratch. */
static struct rbi_risk *risk_to_device(struct rbi_pair pair)
{
    struct rbi_risk *risk = NULL;
    size_t first = rbi_first_unlike(pair.address, pair.size, RBI_NEWER, 0);
    if (first == pair.size || is_refilled(pair.host, pair.size))
        return NULL;
    uint32_t newest = 0;
    for (size_t at = first; at < pair.size;) {
        struct rbi_pair word = word_at(pair, at);
        at += word.size;
        if (!rbi_is_newer_on_device(word))
            continue;
        risk = add_word(risk, pair, word, RBI_NEWER, RBI_NEWER);
        newest = RBI_MAX(newest, *RBI_SHADOW(written_at, word.address, RBI_OWNER_LINE));
    }
    if (risk) {
        risk->direction = RBI_TO_DEVICE;
        risk->is_superseded = newest <= last_result;
    }
    return risk;
}

/* A byte that a kernel wrote too is a result that the copy is there to fetch. */
static struct rbi_risk *risk_to_host(struct rbi_pair pair)
{
    struct rbi_risk *risk = NULL;
    size_t first = rbi_first_unlike(pair.address, pair.size, RBI_STALE, 0), stored = 0;
    if (first == pair.size || has_any(pair.host, pair.size, RBI_FREED) ||
        is_refilled(pair.address, pair.size))
        return NULL;
    for (size_t at = first; at < pair.size;) {
        struct rbi_pair word = word_at(pair, at);
        at += word.size;
        for (size_t i = 0; i < word.size; i++)
            stored += (rbi_state_of(word.address + i) & RBI_STALE) != 0;
        if (rbi_is_newer_on_host(word, (const uint8_t *)word.address))
            risk = add_word(risk, pair, word, RBI_STALE | RBI_CONTESTED | RBI_UNSET, RBI_STALE);
    }
    if (risk) {
        const uint8_t *values = (const uint8_t *)pair.host;
        risk->direction = RBI_TO_HOST;
        risk->is_superseded = 2 * stored > pair.size;
        risk->is_spoilt = pair.size > LARGEST_SCALAR &&
                          memcmp(values, values + RBI_WORD, pair.size - RBI_WORD) == 0;
    }
    return risk;
}

void rbi_before_send(struct rbi_risks *risks, uintptr_t address, size_t size)
{
    for (uintptr_t end = address + size; address < end;) {
        struct rbi_pair pair = rbi_pair_at_device(address, end - address);
        struct rbi_risk *risk = pair.record ? risk_to_device(pair) : NULL;
        if (risk)
            LL_PREPEND(risks->list, risk);
        risks->has_news = risks->has_news || (pair.record && has_news_for_device(pair));
        address += pair.size;
    }
}

void rbi_before_receive(struct rbi_risks *risks, uintptr_t address, size_t size, bool is_inferred)
{
    for (uintptr_t end = address + size; address < end;) {
        struct rbi_pair pair = rbi_pair_at_device(address, end - address);
        struct rbi_risk *risk = pair.record ? risk_to_host(pair) : NULL;
        if (risk) {
            risk->is_inferred = is_inferred;
            LL_PREPEND(risks->list, risk);
        }
        address += pair.size;
    }
}

struct fetch {
    struct rbi_risks *risks;
    uint32_t map;
    bool is_deep;
    struct rbi_entry entry;
};

static enum rbi_step list_block(struct rbi_edge *edge, void *context)
{
    const struct fetch *fetch = context;
    unsigned kind = rbi_site_kind(edge->site);
    uint32_t record = edge->size ? rbi_owner(fetch->map, edge->start) : 0;
    uintptr_t address = edge->start + rbi_record(record)->delta;
    if (record && !(edge->parent && kind == ROOTBALL_KIND_MEMBER_))
        rbi_before_receive(fetch->risks, address,
                           rbi_first_unlike(address, edge->size, RBI_LIVE, RBI_LIVE),
                           edge->parent && kind == ROOTBALL_KIND_INFERRED_);
    return record && fetch->is_deep ? RBI_DESCEND : RBI_SKIP;
}

static bool take_entry(const struct rbi_entry *entry, void *fetch)
{
    ((struct fetch *)fetch)->entry = *entry;
    return false;
}

/* The engine tells of received bytes only when the host's values are gone, so this looks ahead.
 * An exit that only counts must stay quick: there is one for each launch on present data. */
void rbi_before_fetching_verb(struct rbi_risks *risks, rootball_device *device,
                              const struct rbi_request *request, enum rbi_verb verb)
{
    struct fetch fetch = {
        .risks = risks, .map = rbi_map_of(device), .is_deep = !(request->flags & RBI_SHALLOW)};
    bool copies_out = verb == RBI_VERB_EXIT && (request->flags & RBI_COPY);
    if ((!copies_out && verb != RBI_VERB_UPDATE_SELF) || !rbi_host_has_stored ||
        !rbi_owner(fetch.map, (uintptr_t)request->host))
        return;
    if (copies_out)
        rbi_list_entries(device, request->host, 1, take_entry, &fetch);
    if (fetch.entry.structured + fetch.entry.dynamic <= 1 || (request->flags & RBI_FINALIZE))
        rbi_trace(copies_out && !request->count ? &fetch.entry.request : request, 0, list_block,
                  &fetch);
}

/* ---- After it ---- */

static bool is_same_origin(const struct rbi_origin *a, const struct rbi_origin *b)
{
    return a->text == b->text && a->file == b->file && a->line == b->line;
}

static bool is_same_overwrite(const struct rbi_overwrite *a, const struct rbi_overwrite *b)
{
    return is_same_origin(&a->copy, &b->copy) && is_same_origin(&a->entered, &b->entered) &&
           a->direction == b->direction && a->is_inferred == b->is_inferred &&
           a->may_be_meant == b->may_be_meant;
}

static uint16_t number_of(const struct rbi_overwrite *overwrite)
{
    pthread_mutex_lock(&lock);
    uint16_t number = known_count;
    while (number && !is_same_overwrite(&known[number].overwrite, overwrite))
        number--;
    if (!number && known_count < MOST_UNDOINGS)
        known[number = ++known_count].overwrite = *overwrite;
    pthread_mutex_unlock(&lock);
    return number;
}

/* A copy to the host passes over pointers and over unmarked bytes, which stay stale. */
static void mark(const struct rbi_risk *risk, uint16_t number)
{
    const struct rbi_pair pair = risk->pair;
    const uint8_t *on_host = (const uint8_t *)pair.host;
    uint8_t *seen = RBI_SHADOW(seen, pair.address, 1);
    bool is_present = rbi_paired_record(pair.address);
    for (size_t i = 0; i < pair.size; i++) {
        uintptr_t host = pair.host + i, address = pair.address + i;
        if (!risk->lost[i] ||
            (risk->direction == RBI_TO_HOST &&
             (on_host[i] != seen[i] || (is_present && (rbi_state_of(address) & RBI_STALE)))))
            continue;
        if (risk->direction == RBI_TO_DEVICE)
            *RBI_SHADOW(writer, host, RBI_WRITER_GRAIN) =
                *RBI_SHADOW(writer, address, RBI_WRITER_GRAIN);
        *RBI_SHADOW(overwritten_by, host, 1) = number;
        *RBI_SHADOW(seen, host, 1) = on_host[i];
        *RBI_STATE(host) |= RBI_GONE;
        if (is_present) {
            seen[i] = on_host[i];
            *RBI_STATE(address) |= RBI_OVERWRITTEN;
        }
    }
}

/* A copy that also moves news is there for their sake. The end of a region resets nothing. */
void rbi_after_copy(struct rbi_risks *risks, struct rbi_origin origin, bool is_exit)
{
    for (struct rbi_risk *risk; (risk = risks->list); free(risk)) {
        risks->list = risk->next;
        uint16_t number = number_of(&(struct rbi_overwrite){
            origin, rbi_record(risk->pair.record)->entered, risk->direction, risk->is_inferred,
            is_exit ? risk->is_spoilt : risk->is_superseded || !risks->has_news});
        if (number && !known[number].is_meant)
            mark(risk, number);
    }
    risks->has_news = false;
}

static bool is_as_seen(uintptr_t address, uint8_t value)
{
    return *RBI_SHADOW(seen, address, 1) == value;
}

void rbi_keep_overwritten(uintptr_t host, uintptr_t address, size_t size)
{
    for (size_t i = rbi_first_unlike(address, size, RBI_OVERWRITTEN, 0); i < size; i++)
        if ((rbi_state_of(address + i) & RBI_OVERWRITTEN) &&
            is_as_seen(address + i, *(const uint8_t *)(address + i)))
            *RBI_STATE(host + i) |= RBI_GONE;
}

/* ---- Loads ---- */

static struct known *known_at(uintptr_t host)
{
    uint16_t number = rbi_state_of(host) & RBI_GONE ? *RBI_SHADOW(overwritten_by, host, 1) : 0;
    return number ? &known[number] : NULL;
}

const struct rbi_overwrite *rbi_overwrite_at(uintptr_t host)
{
    const struct known *found = known_at(host);
    return found ? &found->overwrite : NULL;
}

/* Whether this byte of a load is a fault. If it never will be, its marks go. */
static bool is_fault(uintptr_t address, uint8_t value, bool on_device)
{
    uint32_t record = on_device ? rbi_paired_record(address) : rbi_host_record(address);
    uintptr_t delta = rbi_record(record)->delta, host = on_device ? address - delta : address;
    struct known *found = record || !on_device ? known_at(host) : NULL;
    if (!found && !on_device)
        return false;
    if (found && found->overwrite.may_be_meant &&
        on_device == (found->overwrite.direction == RBI_TO_DEVICE))
        found->is_meant = true;
    if (found && !found->is_meant && is_as_seen(address, value))
        return true;
    if (found)
        *RBI_STATE(host) &= (uint8_t)~RBI_GONE;
    if (record || on_device)
        *RBI_STATE(host + delta) &= (uint8_t)~RBI_OVERWRITTEN;
    return false;
}

/* As for stale data, a struct that is copied must be mostly overwritten. */
size_t rbi_find_overwritten(const struct rbi_access *access)
{
    bool on_device = rbi_checked.kernel;
    unsigned flag = on_device ? RBI_OVERWRITTEN : RBI_GONE;
    size_t size = access->size, found = size, words = 0, last_word = SIZE_MAX;
    for (size_t at = rbi_first_unlike(access->address, size, flag, 0); at < size; at++) {
        if (!(rbi_state_of(access->address + at) & flag) ||
            !is_fault(access->address + at, access->values[at], on_device))
            continue;
        found = RBI_MIN(found, at - at % RBI_WORD);
        words += at / RBI_WORD != last_word;
        last_word = at / RBI_WORD;
    }
    return (access->flags & RBI_BULK) || 2 * words * RBI_WORD > size ? found : size;
}
