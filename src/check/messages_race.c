/* Reports of races. A fix other than running in order is offered only if both accesses show it. */
#include "check/messages.h"

#include "check/queues.h"
#include "check/races.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_update(enum rbi_use use)
{
    return use == RBI_USE_UPDATE || use == RBI_USE_ATOMIC;
}

static const char *verb_of(enum rbi_use use)
{
    return use == RBI_USE_READ ? "read" : is_update(use) ? "updated" : "wrote";
}

static void name_local(const struct rbi_local *local, const struct rbi_access *access,
                       struct rbi_path *path)
{
    const size_t size = local->element_size;
    path->found = *local->name;
    (void)snprintf(path->section, RBI_PATH_MAX, "%s",
                   path->found ? local->name : "a private array");
    if (path->found && size)
        (void)snprintf(path->element, RBI_PATH_MAX, "%s%s[%zu]",
                       access->size < size ? "part of " : "", local->name,
                       (access->address - local->bytes.start) / size);
    else
        (void)snprintf(path->element, RBI_PATH_MAX, "%s%.400s", local->bytes.size ? "part of " : "",
                       path->section);
}

static void say_headline(struct rbi_draft *draft, const char *other)
{
    const struct rbi_race *race = draft->fault->race;
    if (race->local.name)
        name_local(&race->local, &draft->fault->access, &draft->path);
    else
        rbi_start_on_device(draft, draft->fault->access.address);
    SAY("%s: a race: a kernel %s %s, which %s %s", rbi_place_of(race->second.caller).text,
        verb_of(race->second.use), draft->path.element, other, verb_of(race->first.use));
}

enum update { OTHER, COMBINES, KEEPS_LARGER, KEEPS_SMALLER };

/* The line of an access without its comment, for the caller to free; or NULL. */
static char *code_at(const void *caller)
{
    char *source = rbi_source_of(caller), *comment = source ? strstr(source, "//") : NULL;
    if (comment)
        *comment = '\0';
    return source;
}

/* For `x = x + y`, the operator; or else 0. */
static char operator_after_repeat(const char *source)
{
    const char *target = source + strspn(source, " \t"), *value = strchr(target, '=');
    if (!value)
        return 0;
    size_t length = (size_t)(value - target);
    while (length && target[length - 1] == ' ')
        length--;
    value += 1 + strspn(value + 1, " ");
    return strncmp(target, value, length) == 0 ? value[length + strspn(value + length, " ")] : 0;
}

/* Whether the statement uses the old value too, as `k = count++;` and `a[count++] = x;` do. */
static bool captures(const char *source)
{
    const char *assignment = source;
    while ((assignment = strchr(assignment + 1, '=')) &&
           (strchr("+-*|&^=!<>", assignment[-1]) || assignment[1] == '='))
        continue;
    return assignment;
}

struct statement {
    enum update update;
    bool captures, shares_line;
};

/* By the text of an access's line, unless a loop's header is on it too. */
static struct statement statement_at(const void *caller)
{
    static const struct {
        const char *text;
        enum update update;
    } spellings[] = {{"+=", COMBINES},        {"-=", COMBINES},        {"++", COMBINES},
                     {"--", COMBINES},        {"*=", COMBINES},        {"|=", COMBINES},
                     {"&=", COMBINES},        {"^=", COMBINES},        {"max(", KEEPS_LARGER},
                     {"maxf(", KEEPS_LARGER}, {"min(", KEEPS_SMALLER}, {"minf(", KEEPS_SMALLER}};
    struct statement statement = {OTHER};
    char *source = code_at(caller);
    if (source && *source && !rbi_find_word(source, "for")) {
        const char sign = operator_after_repeat(source);
        statement.update = sign && strchr("+-*|&^", sign) ? COMBINES : OTHER;
        statement.captures = !statement.update && captures(source);
        for (size_t i = 0; !statement.update && i < sizeof spellings / sizeof *spellings; i++)
            statement.update = strstr(source, spellings[i].text) ? spellings[i].update : OTHER;
        statement.shares_line = rbi_find_word(source, "if") || rbi_find_word(source, "else") ||
                                strpbrk(source, "{}") ||
                                strchr(source, ';') != strrchr(source, ';');
    }
    free(source);
    return statement;
}

static bool is_one_line(const void *left, const void *right)
{
    return strcmp(rbi_place_of(left).text, rbi_place_of(right).text) == 0;
}

/* Either update may be atomic already, and then needs nothing. */
static bool say_update_fix(const struct rbi_draft *draft)
{
    const struct rbi_race *race = draft->fault->race;
    const void *own = (race->second.use == RBI_USE_ATOMIC ? race->first : race->second).caller;
    const void *other = race->first.use == RBI_USE_ATOMIC ? own : race->first.caller;
    const struct statement first = statement_at(other), second = statement_at(own);
    if (!second.update || second.update != first.update)
        return false;
    if (second.update != COMBINES) {
        if (!race->loop || !draft->path.found || draft->path.where)
            return false;
        SAY("\n  fix: add reduction(%s:%s) to the directive at %s",
            second.update == KEEPS_LARGER ? "max" : "min", draft->path.section,
            rbi_place_of(race->loop).text);
        return true;
    }
    const bool is_alone = !first.shares_line && !second.shares_line;
    const bool is_captured = first.captures || second.captures;
    SAY("\n  fix: %s %s",
        is_alone && !is_captured ? "put #pragma acc atomic update before" : "make the update at",
        rbi_place_of(own).text);
    if (!is_one_line(own, other))
        SAY(" and %s", rbi_place_of(other).text);
    if (!is_alone)
        SAY(" a line of its own, under #pragma acc atomic");
    else if (is_captured)
        SAY(" a statement of its own, such as v = x++, under #pragma acc atomic capture");
    return true;
}

static void say_fix(const struct rbi_draft *draft)
{
    const struct rbi_race *race = draft->fault->race;
    if (is_update(race->first.use) && is_update(race->second.use) && say_update_fix(draft))
        return;
    if (!race->loop)
        SAY("\n  fix: gangs do not wait for each other: leave out num_gangs at %s, or end the "
            "construct between the two",
            AT(&draft->fault->queued->origin));
    else if (race->first.use == RBI_USE_TEMPORARY && race->second.use == RBI_USE_WRITE &&
             draft->path.found && !draft->path.where)
        SAY("\n  each writes it before it reads it"
            "\n  fix: add private(%s) to the directive at %s",
            draft->path.section, rbi_place_of(race->loop).text);
    else if (race->local.name && !race->local.bytes.size)
        SAY("\n  each thread has its own %s, and sees only what its own iterations wrote"
            "\n  fix: make the loop at %s seq, or have each iteration set it first",
            draft->path.section, rbi_place_of(race->loop).text);
    else
        SAY("\n  the result depends on their order"
            "\n  fix: make the loop at %s seq, or write to another array than is read",
            rbi_place_of(race->loop).text);
}

/* As in `if (n < most)` before `n++`: the read is what races first, and no atomic would mend it. */
static void prefer_separate_read(struct rbi_race *race)
{
    if (race->reader && !is_one_line(race->reader, race->second.caller))
        race->second = (struct rbi_racer){race->reader, RBI_USE_READ, race->second.iteration};
}

void rbi_tell_race(struct rbi_draft *draft)
{
    prefer_separate_read(draft->fault->race);
    const struct rbi_race *race = draft->fault->race;
    const char *unit = race->is_between_gangs ? "gang" : "iteration";
    say_headline(draft, race->loop ? "another iteration of a parallel loop" : "another gang");
    if (race->loop)
        SAY("\n  the loop is at %s", rbi_place_of(race->loop).text);
    if (race->has_gangs && !race->is_between_gangs)
        SAY("\n  the other %s it at %s", verb_of(race->first.use),
            rbi_place_of(race->first.caller).text);
    else
        SAY("\n  counting from 0, this is %s %u, and %s %u %s it at %s", unit,
            race->second.iteration, unit, race->first.iteration, verb_of(race->first.use),
            rbi_place_of(race->first.caller).text);
    say_fix(draft);
}

void rbi_tell_queue_race(struct rbi_draft *draft)
{
    const struct rbi_race *race = draft->fault->race;
    const struct rbi_queued_work *own = draft->fault->queued;
    const struct rbi_past_kernel *rival = race->rival;
    const bool is_later = own->clock > rival->clock;
    const int queue = is_later ? rival->queue : own->work.queue;
    char words[32];
    say_headline(draft, "a kernel on another queue");
    SAY("\n  the other %s it at %s", verb_of(race->first.use),
        rbi_place_of(race->first.caller).text);
    SAY("\n  the kernel from %s is on %s, and nothing makes the one from %s wait for it",
        AT(is_later ? &rival->origin : &own->origin), rbi_queue_words(queue, words),
        AT(is_later ? &own->origin : &rival->origin));
    rbi_say_wait(draft, queue, AT(is_later ? &own->origin : &rival->origin));
}
