/* Keeps a team acting as one thread, in the code between its splits.
 *
 *     for (i ...) {                      a subteam has each i
 *         double pivot = a[i][0];        every thread loads it
 *                                        wait: or a fast thread would change a[i][0] first
 *         for (j ...) a[i][j] /= pivot;  a split
 *         done[i] = pivot;               a solo, after another wait
 *     }
 *
 * Values and small locals are simply kept by every thread. A large one, or one that a solo or an
 * inner split writes must be shared, which makes its other stores solos too, so the two are found
 * together. */
#include "compiler/schedule/plan.h"

/* Something that a team does to memory. */
struct event {
    LLVMValueRef start;
    const struct split *team;
    access_list accesses;
    bool is_solo, waits_before, waits_after;
};

typedef LIST(struct event *) event_list;

struct teams {
    struct plan *plan;
    bool *leads_to_split; /* these three are indexed by the blocks' order */
    event_list *events;
    access_list *accesses;
    struct table solo_loops, solo_instructions;
};

static void mark_leading(struct teams *teams, const struct block *block)
{
    if (teams->leads_to_split[block->order])
        return;
    teams->leads_to_split[block->order] = true;
    EACH (predecessor, block->predecessors)
        mark_leading(teams, *predecessor);
}

/* Whether several threads run it for one. */
static bool is_teamed(const struct teams *teams, const struct block *block)
{
    const struct split *team = team_of(block->region_of);
    return !block->is_dead_end && (team ? team->has_team : teams->leads_to_split[block->order]);
}

static bool is_effect(const struct access *access)
{
    return access->writes && (!access->local || access->local->is_shared);
}

static bool is_common(const struct access *access)
{
    return !access->local || access->local->is_shared;
}

static const struct loop *solo_loop_around(const struct teams *teams, const struct loop *region)
{
    while (region && !table_get(&teams->solo_loops, region))
        region = region->around;
    return region;
}

static bool holds_split(const struct loop *loop)
{
    bool holds = loop->split != NULL;
    EACH (inner, loop->inner)
        holds = holds || holds_split(*inner);
    return holds;
}

static access_list accesses_in(const struct teams *teams, const struct loop *loop)
{
    access_list accesses = {0};
    EACH (access, teams->plan->memory->accesses)
        if (is_in_region(loop, (*access)->block) && is_common(*access))
            APPEND(accesses, *access);
    return accesses;
}

static void find_solo_loops(struct teams *teams)
{
    EACH (each, teams->plan->flow->loops) {
        const struct loop *loop = *each;
        if (!loop->enter || holds_split(loop) || !is_teamed(teams, loop->header) ||
            solo_loop_around(teams, loop))
            continue;
        const access_list accesses = accesses_in(teams, loop);
        bool has_effect = false;
        EACH (access, accesses)
            has_effect |= (*access)->writes;
        if (!has_effect)
            continue;
        table_put(&teams->solo_loops, loop, loop);
        APPEND(teams->plan->solos, (struct solo){loop->enter, loop->leave, team_of(loop)});
    }
}

/* Whether each thread must run it for itself. */
static bool ends_solo(const struct teams *teams, const struct block *block,
                      LLVMValueRef instruction)
{
    if (is_annotation(instruction) || opcode_of(instruction) == LLVMAlloca ||
        opcode_of(instruction) == LLVMPHI)
        return true;
    EACH (access, teams->accesses[block->order])
        if ((*access)->instruction == instruction && (*access)->writes)
            return !is_effect(*access);
    if (opcode_of(instruction) != LLVMGetElementPtr)
        return false;
    const struct access through = access_of_load(teams->plan->memory, instruction);
    return through.local && !through.local->is_shared;
}

static bool has_effect(const struct teams *teams, const struct block *block,
                       LLVMValueRef instruction)
{
    EACH (access, teams->accesses[block->order])
        if ((*access)->instruction == instruction && is_effect(*access))
            return true;
    return false;
}

static bool is_used_only_by_solos(const struct teams *teams, LLVMValueRef value, LLVMValueRef solo)
{
    const value_list users = users_of(value);
    EACH (user, users)
        if (table_get(&teams->solo_instructions, *user) != solo)
            return false;
    return true;
}

/* From the end of the block, since a solo also takes in the loads that only it needs. */
static void find_solos_in(struct teams *teams, const struct block *block)
{
    for (LLVMValueRef last = LLVMGetLastInstruction(block->ir); last;
         last = LLVMGetPreviousInstruction(last)) {
        if (!has_effect(teams, block, last))
            continue;
        LLVMValueRef first = last;
        table_put(&teams->solo_instructions, last, last);
        for (LLVMValueRef each = LLVMGetPreviousInstruction(last); each;
             each = LLVMGetPreviousInstruction(each)) {
            if (!has_effect(teams, block, each) && ends_solo(teams, block, each))
                break;
            if (!has_effect(teams, block, each) && (LLVMGetNextInstruction(each) != first ||
                                                    !is_used_only_by_solos(teams, each, last)))
                continue;
            while (first != each) {
                first = LLVMGetPreviousInstruction(first);
                table_put(&teams->solo_instructions, first, last);
            }
        }
        APPEND(teams->plan->solos, (struct solo){first, last, team_of(block->region_of)});
        last = first;
    }
}

static bool is_written_by_part_of_team(const struct teams *teams, const struct access *access)
{
    const struct loop *home = access->local->home;
    const struct loop *solo = solo_loop_around(teams, access->block->region_of);
    return team_of(access->block->region_of) != team_of(home) || (solo && !is_around(solo, home)) ||
           table_get(&teams->solo_instructions, access->instruction);
}

static bool has_team(const struct plan *plan, const struct loop *region)
{
    return team_of(region) ? team_of(region)->has_team : plan->splits.count > 0;
}

static void find_solos(struct teams *teams)
{
    struct plan *plan = teams->plan;
    EACH (local, plan->memory->locals)
        (*local)->is_shared =
            ((*local)->escapes || !(*local)->fits_stack) && has_team(plan, (*local)->home);
    for (bool changed = true; changed;) {
        plan->solos.count = 0;
        teams->solo_loops = teams->solo_instructions = (struct table){0};
        find_solo_loops(teams);
        EACH (block, plan->flow->blocks)
            if (is_teamed(teams, *block) && !solo_loop_around(teams, (*block)->region_of))
                find_solos_in(teams, *block);
        changed = false;
        EACH (access, plan->memory->accesses) {
            struct local *local = (*access)->local;
            if (local && !local->is_shared && (*access)->writes && has_team(plan, local->home) &&
                is_written_by_part_of_team(teams, *access))
                changed = local->is_shared = true;
        }
    }
}

/* ---- Waits ---- */

bool combines_early(const struct plan *plan, const struct split *split)
{
    const struct loop *loop = outermost_loop(split);
    EACH (carried, split->loops.items[0]->carried) {
        const value_list users = users_after(plan->flow, loop, carried->phi);
        EACH (user, users)
            if (is_in_region(loop, block_of(plan->flow, *user)))
                return true;
    }
    return false;
}

static struct event *add_event(struct teams *teams, LLVMValueRef start, const struct split *team)
{
    struct event *event = allocate(sizeof *event);
    *event = (struct event){start, team, .is_solo = false};
    APPEND(teams->events[block_of(teams->plan->flow, start)->order], event);
    return event;
}

static void list_events_in(struct teams *teams, const struct block *block)
{
    const struct loop *region = block->region_of;
    const struct split *team = team_of(region);
    const bool is_entry =
        region && region->enter && block_of(teams->plan->flow, region->enter) == block;
    const struct loop *solo = solo_loop_around(teams, region);
    if (is_entry && team && region == outermost_loop(team) &&
        (!team->parent || team->parent->has_team)) {
        struct event *event = add_event(teams, region->enter, team->parent);
        event->accesses = accesses_in(teams, region);
        event->waits_after = team->flags & RBI_SPLIT_REDUCES && !combines_early(teams->plan, team);
    } else if (is_entry && solo == region) {
        struct event *event = add_event(teams, region->enter, team);
        event->accesses = accesses_in(teams, region);
        event->is_solo = true;
    }
    if (solo || !is_teamed(teams, block))
        return;
    struct event *event = NULL;
    LLVMValueRef open_solo = NULL;
    EACH (access, teams->accesses[block->order]) {
        LLVMValueRef own = table_get(&teams->solo_instructions, (*access)->instruction);
        if (!is_common(*access))
            continue;
        if (!own || own != open_solo) {
            LLVMValueRef start = (*access)->instruction;
            EACH (each, teams->plan->solos)
                start = each->last == own ? each->first : start;
            event = add_event(teams, start, team);
            event->is_solo = own != NULL;
        }
        open_solo = own;
        APPEND(event->accesses, *access);
    }
}

static bool conflict(const access_list *earlier, const access_list *later, bool counts_prologue)
{
    EACH (a, *earlier)
        EACH (b, *later)
            if (((*a)->writes || (*b)->writes) && (counts_prologue || !(*a)->is_prologue) &&
                may_alias(*a, *b))
                return true;
    return false;
}

/* Whether the team runs some of the loop's iterations, none of which needs another. */
static bool has_independent_turns(const struct plan *plan, const struct split *team,
                                  const struct loop *loop)
{
    if (team)
        return loop->split == team;
    return plan->among_groups && plan->among_groups->loop == loop &&
           loop->flags & ROOTBALL_LOOP_INDEPENDENT;
}

/* Looks back from the block's first `count` events for one that `event` must wait for. */
static bool must_wait(const struct teams *teams, const struct event *event,
                      const struct block *block, size_t count, bool *seen)
{
    while (count-- > 0) {
        const struct event *earlier = teams->events[block->order].items[count];
        if (earlier->team != event->team)
            continue;
        if (earlier->waits_after)
            return false;
        if (!(earlier->is_solo && event->is_solo) &&
            conflict(&earlier->accesses, &event->accesses, event->is_solo))
            return true;
        if (earlier->waits_before)
            return false;
    }
    EACH (each, block->predecessors) {
        const struct block *before = *each;
        const struct loop *loop = block->body_of;
        /* What came before the team's own iterations is its parent's. */
        const bool is_own_latch =
            loop && before == loop->latch && has_independent_turns(teams->plan, event->team, loop);
        if (seen[before->order] || is_own_latch ||
            (event->team && !is_in_region(outermost_loop(event->team), before)))
            continue;
        seen[before->order] = true;
        if (must_wait(teams, event, before, teams->events[before->order].count, seen))
            return true;
    }
    return false;
}

/* A subteam uses the same shared locals in its next iteration. */
static void wait_between_iterations(struct plan *plan, const struct split *split)
{
    bool must = split->flags & RBI_SPLIT_NO_LANES;
    EACH (local, plan->memory->locals)
        must |= (*local)->is_shared && team_of((*local)->home) == split;
    if (!must || !split->has_team)
        return;
    const struct loop *innermost = split->loops.items[split->loops.count - 1]->loop;
    APPEND(plan->waits, (struct wait){LLVMGetBasicBlockTerminator(innermost->latch->ir), split});
    APPEND(plan->waits, (struct wait){outermost_loop(split)->leave, split});
}

static void find_waits(struct teams *teams)
{
    struct plan *plan = teams->plan;
    EACH (block, plan->flow->blocks)
        list_events_in(teams, *block);
    EACH (block, plan->flow->blocks) {
        const event_list *events = &teams->events[(*block)->order];
        for (size_t i = 0; i < events->count; i++) {
            struct event *event = events->items[i];
            event->waits_before =
                must_wait(teams, event, *block, i, allocate(plan->flow->blocks.count));
            if (event->waits_before)
                APPEND(plan->waits, (struct wait){event->start, event->team});
        }
    }
    EACH (split, plan->splits)
        wait_between_iterations(plan, *split);
}

static void collect_from(const struct teams *teams, const struct block *block, bool *seen,
                         access_list *accesses)
{
    if (seen[block->order])
        return;
    seen[block->order] = true;
    EACH (access, teams->accesses[block->order])
        if (is_common(*access))
            APPEND(*accesses, *access);
    EACH (successor, block->successors)
        collect_from(teams, *successor, seen, accesses);
}

static bool is_tail(const struct teams *teams, const struct block *block)
{
    return !block->is_dead_end && !team_of(block->region_of) &&
           !teams->leads_to_split[block->order];
}

/* No edge is critical, so each way into the tail has a block of its own. */
static void find_endings(struct teams *teams)
{
    struct plan *plan = teams->plan;
    access_list earlier = {0};
    EACH (access, plan->memory->accesses)
        if (!is_tail(teams, (*access)->block) && is_common(*access))
            APPEND(earlier, *access);
    EACH (each, plan->flow->blocks) {
        const struct block *block = *each;
        if (!is_tail(teams, block) || !block->predecessors.count ||
            is_tail(teams, block->predecessors.items[0]))
            continue;
        access_list later = {0};
        collect_from(teams, block, allocate(plan->flow->blocks.count), &later);
        bool has_effect = false;
        EACH (access, later)
            has_effect |= (*access)->writes;
        const struct split *left = team_of(block->predecessors.items[0]->region_of);
        if (has_effect || (left && left->flags & RBI_SPLIT_REDUCES))
            APPEND(plan->endings, (struct ending){block, conflict(&earlier, &later, true)});
    }
}

static bool is_tested_by_split(const struct block *block)
{
    return block->body_of && block->body_of->header == block && block->body_of->split;
}

/* Iterations that are independent may still share a flag, as in `if (found) continue`. The threads
 * of a team could each see it differently and part ways, so it is read as a solo. */
static void read_flags_once(struct plan *plan)
{
    EACH (each, plan->memory->accesses) {
        struct access *load = (struct access *)*each;
        const struct split *team = team_of(load->block->region_of);
        if (load->writes || load->local || !load->base || !team || !team->has_team ||
            opcode_of(load->instruction) != LLVMLoad || is_tested_by_split(load->block))
            continue;
        while (team->parent)
            team = team->parent;
        const struct loop *loop = outermost_loop(team);
        const struct expression *base = expression_of(&plan->expressions, load->base, load->block);
        EACH (other, plan->memory->accesses) {
            const struct access *store = *other;
            if (opcode_of(store->instruction) != LLVMLoad && store->writes && store->base &&
                is_in_body(loop, store->block) && may_alias(load, store) &&
                expression_of(&plan->expressions, store->base, store->block) == base)
                load->writes |=
                    store->is_atomic ||
                    !varies_in(expression_of(&plan->expressions, store->address, store->block),
                               loop);
        }
    }
}

void plan_teams(struct plan *plan)
{
    const size_t blocks = plan->flow->blocks.count;
    struct teams teams = {plan, allocate(blocks), allocate(blocks * sizeof *teams.events),
                          allocate(blocks * sizeof *teams.accesses), .solo_loops = {0}};
    EACH (access, plan->memory->accesses)
        APPEND(teams.accesses[(*access)->block->order], *access);
    EACH (split, plan->splits)
        mark_leading(&teams, outermost_loop(*split)->header);
    read_flags_once(plan);
    find_solos(&teams);
    find_waits(&teams);
    find_endings(&teams);
}
