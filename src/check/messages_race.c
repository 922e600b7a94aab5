/* Reports of races. A fix other than running in order is offered only if the run shows it:
 * both accesses for an atomic, and all that the kernel does to the variable for a clause. */
#include "check/messages.h"

#include "check/cells.h"
#include "check/queues.h"
#include "check/races.h"

#include <ctype.h>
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
    SAY("%s: a race: a kernel ", rbi_place_of(race->second.caller).text);
    if (is_update(race->second.use))
        SAY("%s ", verb_of(race->second.use));
    else
        rbi_say_did(draft, race->second.use != RBI_USE_READ);
    SAY("%s, which %s %s", draft->path.element, other, verb_of(race->first.use));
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

/* As `x = x + y` and `x = y + x` do, and `x = old + y` does not. The text has no spaces. */
static bool repeats_its_target(const char *text, const char *equals)
{
    const size_t length = (size_t)(equals - text), value = strcspn(equals + 1, ";");
    const char *last = equals + 1 + value - RBI_MIN(length, value);
    return value > length &&
           ((strncmp(equals + 1, text, length) == 0 && strchr("+-*/&|^", equals[1 + length])) ||
            (strncmp(last, text, length) == 0 && strchr("+*&|^", last[-1])));
}

/* Whether the line is spelt as `atomic update` requires. */
static bool has_atomic_form(const void *caller)
{
    char *text = rbi_source_of(caller), *end = text;
    if (!text)
        return false;
    for (const char *at = text; *at && *at != ';'; at++)
        if (!isspace((unsigned char)*at))
            *end++ = *at;
    *end = '\0';
    const char *equals = strchr(text, '=');
    const bool has_form = equals ? equals > text && (strchr("+-*/&|^", equals[-1]) ||
                                                     repeats_its_target(text, equals))
                                 : strstr(text, "++") || strstr(text, "--");
    free(text);
    return has_form;
}

static bool is_one_line(const void *left, const void *right)
{
    return strcmp(rbi_place_of(left).text, rbi_place_of(right).text) == 0;
}

static bool keeps_extreme(const struct rbi_racer *racer)
{
    return racer->update == RBI_UPDATE_MAX || racer->update == RBI_UPDATE_MIN;
}

static bool both_overwrite(const struct rbi_race *race)
{
    return (race->first.use == RBI_USE_TEMPORARY || race->first.use == RBI_USE_WRITE) &&
           race->second.use == RBI_USE_WRITE;
}

bool rbi_may_take_clause(const struct rbi_race *race)
{
    return race->loop &&
           (both_overwrite(race) || keeps_extreme(&race->first) || keeps_extreme(&race->second));
}

bool rbi_is_mended_at_loop(const struct rbi_race *race)
{
    return race->loop && (race->first.use == RBI_USE_READ || race->second.use == RBI_USE_READ ||
                          keeps_extreme(&race->first));
}

/* A clause on the loop stands for the variable only where the loop's own text names it. It stands
 * for all of it, so every place in it must have the history that the clause is for. */
static bool can_be_in_clause(const struct rbi_draft *draft, unsigned mask, unsigned history)
{
    const struct rbi_race *race = draft->fault->race;
    const struct rbi_path *path = &draft->path;
    if (!race->has_kernel_ended || !path->found || path->where ||
        rbi_acc_find_declared(draft->host, NULL) || strpbrk(path->section, ".>"))
        return false;
    const struct rbi_extent on_device = {path->block.start + draft->address - draft->host,
                                         path->block.size};
    return rbi_all_have_history(race->local.name ? race->local.bytes : on_device, mask, history);
}

static bool say_reduction(const struct rbi_draft *draft, unsigned update)
{
    if (!can_be_in_clause(draft, update == RBI_UPDATE_MAX ? RBI_NOT_ONLY_MAX : RBI_NOT_ONLY_MIN, 0))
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
    const bool has_form = has_atomic_form(own->caller) && has_atomic_form(other->caller);
    SAY("\n  fix: %s %s",
        is_alone && has_form && !is_captured ? "put #pragma acc atomic update before"
                                             : "make the update at",
        rbi_place_of(own->caller).text);
    if (!is_one_line(own->caller, other->caller))
        SAY(" and %s", rbi_place_of(other->caller).text);
    if (is_captured)
        SAY(" a statement of its own, such as v = x++, under #pragma acc atomic capture");
    else if (!is_alone)
        SAY(" a line of its own, under #pragma acc atomic");
    else if (!has_form)
        SAY(" one statement, such as x += y, under #pragma acc atomic");
    return true;
}

/* Leaves the names of a directive's clauses, without their arguments or a comment. */
static void keep_clause_names(char *directive)
{
    int depth = 0;
    for (char *at = directive; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth) {
            *at = ' ';
        } else if (*at == '/') {
            *at = '\0';
            return;
        }
    }
}

static void say_seq(const struct rbi_draft *draft)
{
    static const char *const excluded[] = {"gang", "worker", "vector", "independent"};
    const void *directive = draft->fault->race->directive;
    char *source = rbi_source_of(directive);
    const char *joint = ", in place of";
    SAY("\n  fix: make the loop at %s seq", rbi_place_of(directive).text);
    if (source)
        keep_clause_names(source);
    if (!source || strchr(source, '\\'))
        SAY(", in place of any gang, worker, vector or independent");
    else
        for (size_t i = 0; i < sizeof excluded / sizeof *excluded; i++)
            if (rbi_find_word(source, excluded[i])) {
                SAY("%s %s", joint, excluded[i]);
                joint = " and";
            }
    free(source);
}

/* The compiler spares a scalar's load after its store, so a temporary may show only stores. */
static bool say_private(const struct rbi_draft *draft)
{
    const unsigned scratch = RBI_IS_REUSED | RBI_IS_REREAD;
    /* An outer loop's iteration may pass values in or out, which a private copy would lose. */
    const unsigned foreign = RBI_IS_INPUT | (draft->fault->race->is_nested ? RBI_IS_HANDED_ON : 0U);
    const bool is_scratch = can_be_in_clause(draft, scratch | foreign, scratch);
    if (!is_scratch && (draft->path.block.size != draft->fault->access.size ||
                        !can_be_in_clause(draft, foreign, 0)))
        return false;
    SAY("\n  %s\n  fix: add private(%s) to the directive at %s%s",
        is_scratch ? "each writes it before it reads it" : "none reads what another wrote",
        draft->path.section, rbi_place_of(draft->fault->race->directive).text,
        is_scratch ? "" : "; but if its last value is wanted after the loop, make that seq");
    return true;
}

static void say_fix(const struct rbi_draft *draft)
{
    const struct rbi_race *race = draft->fault->race;
    if (is_update(race->first.use) && is_update(race->second.use) && say_update_fix(draft))
        return;
    if (both_overwrite(race) && say_private(draft))
        return;
    if (!race->loop) {
        SAY("\n  fix: gangs do not wait for each other: leave out num_gangs at %s, or end the "
            "construct between the two",
            AT(&draft->fault->queued->origin));
    } else if (both_overwrite(race) && race->first.use == RBI_USE_TEMPORARY) {
        SAY("\n  each writes it before it reads it");
        say_seq(draft);
        SAY(", or use a variable that is declared inside it");
    } else if (race->local.name && !race->local.bytes.size) {
        SAY("\n  each thread has its own %s, and sees only what its own iterations wrote",
            draft->path.section);
        say_seq(draft);
        SAY(", or have each iteration set it first");
    } else {
        SAY("\n  the result depends on their order");
        say_seq(draft);
        if (!is_update(race->first.use) && !is_update(race->second.use) &&
            race->first.use != race->second.use)
            SAY(", or write to another array than is read");
    }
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
