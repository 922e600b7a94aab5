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

/* A directive before the line would then be for something else than the access's statement. */
static bool shares_line(const void *caller)
{
    char *source = rbi_source_of(caller), *comment = source ? strstr(source, "//") : NULL;
    if (comment)
        *comment = '\0';
    const bool shares = !source || rbi_find_word(source, "for") || rbi_find_word(source, "if") ||
                        rbi_find_word(source, "else") || strpbrk(source, "{}") ||
                        !strpbrk(source, "=+-") || strchr(source, ';') != strrchr(source, ';');
    free(source);
    return shares;
}

static bool is_one_line(const void *left, const void *right)
{
    return strcmp(rbi_place_of(left).text, rbi_place_of(right).text) == 0;
}

/* A clause on the loop stands for the variable only where the loop's own text names it. */
static bool can_be_in_clause(const struct rbi_draft *draft)
{
    return draft->fault->race->loop && draft->path.found && !draft->path.where &&
           !rbi_acc_find_declared(draft->host, NULL) && !strpbrk(draft->path.section, ".>");
}

static bool say_reduction(const struct rbi_draft *draft, unsigned update)
{
    if (!can_be_in_clause(draft))
        return false;
    SAY("\n  fix: add reduction(%s:%s) to the directive at %s",
        update == RBI_UPDATE_MAX ? "max" : "min", draft->path.section,
        rbi_place_of(draft->fault->race->directive).text);
    return true;
}

/* Either update may be atomic already, and then needs nothing. Updates of different kinds give a
 * result that depends on their order, even if each is atomic. */
static bool say_update_fix(const struct rbi_draft *draft)
{
    const struct rbi_race *race = draft->fault->race;
    const struct rbi_racer *own = race->second.use == RBI_USE_ATOMIC ? &race->first : &race->second;
    const struct rbi_racer *other = race->first.use == RBI_USE_ATOMIC ? own : &race->first;
    const unsigned update = own->update % RBI_UPDATE_CAPTURED;
    const bool is_captured = (own->update | other->update) & RBI_UPDATE_CAPTURED;
    if (!update || update != other->update % RBI_UPDATE_CAPTURED)
        return false;
    if (update >= RBI_UPDATE_MAX)
        return !is_captured && say_reduction(draft, update);
    if (rbi_place_of(own->caller).in_system_code || rbi_place_of(other->caller).in_system_code)
        return false;
    const bool is_alone = !shares_line(own->caller) && !shares_line(other->caller);
    SAY("\n  fix: %s %s",
        is_alone && !is_captured ? "put #pragma acc atomic update before" : "make the update at",
        rbi_place_of(own->caller).text);
    if (!is_one_line(own->caller, other->caller))
        SAY(" and %s", rbi_place_of(other->caller).text);
    if (is_captured)
        SAY(" a statement of its own, such as v = x++, under #pragma acc atomic capture");
    else if (!is_alone)
        SAY(" a line of its own, under #pragma acc atomic");
    return true;
}

static void say_fix(const struct rbi_draft *draft)
{
    const struct rbi_race *race = draft->fault->race;
    const struct rbi_place directive = rbi_place_of(race->directive);
    const bool is_temporary =
        race->first.use == RBI_USE_TEMPORARY && race->second.use == RBI_USE_WRITE;
    if (is_update(race->first.use) && is_update(race->second.use) && say_update_fix(draft))
        return;
    if (!race->loop)
        SAY("\n  fix: gangs do not wait for each other: leave out num_gangs at %s, or end the "
            "construct between the two",
            AT(&draft->fault->queued->origin));
    else if (is_temporary && can_be_in_clause(draft))
        SAY("\n  each writes it before it reads it\n  fix: add private(%s) to the directive at %s",
            draft->path.section, directive.text);
    else if (is_temporary)
        SAY("\n  each writes it before it reads it"
            "\n  fix: make the loop at %s seq, or use a variable that is declared inside it",
            directive.text);
    else if (race->local.name && !race->local.bytes.size)
        SAY("\n  each thread has its own %s, and sees only what its own iterations wrote"
            "\n  fix: make the loop at %s seq, or have each iteration set it first",
            draft->path.section, directive.text);
    else
        SAY("\n  the result depends on their order\n  fix: make the loop at %s seq%s",
            directive.text,
            !is_update(race->first.use) && !is_update(race->second.use) &&
                    race->first.use != race->second.use
                ? ", or write to another array than is read"
                : "");
}

/* As in `if (n < most)` before `n++`: the read is what races first, and no atomic would mend it. */
static void prefer_separate_read(struct rbi_race *race)
{
    if (race->reader && !race->second.update && !is_one_line(race->reader, race->second.caller))
        race->second = (struct rbi_racer){race->reader, RBI_USE_READ, race->second.iteration, 0};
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
            rbi_place_with_callers(race->first.caller).text);
    else
        SAY("\n  counting from 0, this is %s %u, and %s %u %s it at %s", unit,
            race->second.iteration, unit, race->first.iteration, verb_of(race->first.use),
            rbi_place_with_callers(race->first.caller).text);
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
    const bool is_update_later =
        !race->first.caller && (own->work.kind == RBI_WORK_COPY) == is_later;
    say_headline(draft,
                 race->first.caller ? "a kernel on another queue" : "an update on another queue");
    if (race->first.caller)
        SAY("\n  the other %s it at %s", verb_of(race->first.use),
            rbi_place_with_callers(race->first.caller).text);
    SAY("\n  the %s from %s is on %s, and nothing makes the %s from %s wait for it",
        race->first.caller || is_update_later ? "kernel" : "update",
        AT(is_later ? &rival->origin : &own->origin), rbi_queue_words(queue, words),
        race->first.caller ? "one"
        : is_update_later  ? "update"
                           : "kernel",
        AT(is_later ? &own->origin : &rival->origin));
    rbi_say_wait(draft, queue, AT(is_later ? &own->origin : &rival->origin));
}
