/* Reports of races. A fix other than running in order is offered only if both accesses show it. */
#include "check/messages.h"

#include "check/queues.h"
#include "check/races.h"

#include <stdlib.h>
#include <string.h>

static const char *verb_of(enum rbi_use use)
{
    return use == RBI_USE_READ ? "read" : use == RBI_USE_UPDATE ? "updated" : "wrote";
}

static void say_headline(struct rbi_draft *draft, const char *other)
{
    const struct rbi_race *race = draft->fault->race;
    rbi_start_on_device(draft, draft->fault->access.address);
    SAY("%s: a race: a kernel %s %s, which %s %s", rbi_place_of(race->second.caller).text,
        verb_of(race->second.use), draft->path.element, other, verb_of(race->first.use));
}

enum update { OTHER, ADDS, MULTIPLIES, MASKS, KEEPS_LARGER, KEEPS_SMALLER };

/* The line of an access without its comment, for the caller to free; or NULL. */
static char *statement_at(const void *caller)
{
    char *source = rbi_source_of(caller), *comment = source ? strstr(source, "//") : NULL;
    if (comment)
        *comment = '\0';
    return source;
}

/* By the text of its line, unless a loop's header is on it too. */
static enum update update_at(const void *caller)
{
    static const struct {
        const char *text;
        enum update update;
    } spellings[] = {{"+=", ADDS},
                     {"-=", ADDS},
                     {"++", ADDS},
                     {"--", ADDS},
                     {"*=", MULTIPLIES},
                     {"|=", MASKS},
                     {"&=", MASKS},
                     {"^=", MASKS},
                     {"max(", KEEPS_LARGER},
                     {"maxf(", KEEPS_LARGER},
                     {"min(", KEEPS_SMALLER},
                     {"minf(", KEEPS_SMALLER}};
    char *source = statement_at(caller);
    enum update update = OTHER;
    for (size_t i = 0; source && !update && i < sizeof spellings / sizeof *spellings; i++)
        if (strstr(source, spellings[i].text) && !rbi_find_word(source, "for"))
            update = spellings[i].update;
    free(source);
    return update;
}

/* Whether the statement uses the old value too, as `k = count++;` and `a[count++] = x;` do. */
static bool captures(const void *caller)
{
    char *source = statement_at(caller);
    const char *assignment = source;
    while (assignment && (assignment = strchr(assignment + 1, '=')) &&
           (strchr("+-*|&^=!<>", assignment[-1]) || assignment[1] == '='))
        continue;
    free(source);
    return assignment;
}

static bool say_update_fix(const struct rbi_draft *draft)
{
    const struct rbi_race *race = draft->fault->race;
    const enum update update = update_at(race->second.caller);
    const struct rbi_place first = rbi_place_of(race->first.caller),
                           second = rbi_place_of(race->second.caller);
    if (update == OTHER || update != update_at(race->first.caller))
        return false;
    const bool is_one = strcmp(first.text, second.text) == 0;
    if (update < KEEPS_LARGER && captures(race->second.caller))
        SAY("\n  fix: make the update at %s%s%s a statement of its own, such as v = x++, under "
            "#pragma acc atomic capture",
            second.text, is_one ? "" : " and ", is_one ? "" : first.text);
    else if (update < KEEPS_LARGER)
        SAY("\n  fix: put #pragma acc atomic update before %s%s%s", second.text,
            is_one ? "" : " and ", is_one ? "" : first.text);
    if (update < KEEPS_LARGER)
        return true;
    if (!race->loop || !draft->path.found || draft->path.where)
        return false;
    SAY("\n  fix: add reduction(%s:%s) to the directive at %s",
        update == KEEPS_LARGER ? "max" : "min", draft->path.section, rbi_place_of(race->loop).text);
    return true;
}

static void say_fix(const struct rbi_draft *draft)
{
    const struct rbi_race *race = draft->fault->race;
    if (race->first.use == RBI_USE_UPDATE && race->second.use == RBI_USE_UPDATE &&
        say_update_fix(draft))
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
    else
        SAY("\n  the result depends on their order"
            "\n  fix: make the loop at %s seq, or write to another array than is read",
            rbi_place_of(race->loop).text);
}

void rbi_tell_race(struct rbi_draft *draft)
{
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
