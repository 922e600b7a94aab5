/* Words for a plan. */
#include "compiler/schedule/remarks.h"
#include "compiler/schedule/trips.h"

static void add_remark(remark_list *remarks, enum remark_kind kind, LLVMValueRef at,
                       const char *text)
{
    unsigned length = 0;
    const char *file = at ? LLVMGetDebugLocFilename(at, &length) : NULL;
    APPEND(*remarks,
           (struct remark){kind, file ? copy_text(file, length) : "", text,
                           at ? LLVMGetDebugLocLine(at) : 0, at ? LLVMGetDebugLocColumn(at) : 0});
}

void remark_on_kernel(LLVMValueRef function, enum remark_kind kind, const char *text,
                      remark_list *remarks)
{
    const value_list markers = calls_in(function, "rootball_kernel");
    add_remark(remarks, kind, markers.count ? markers.items[0] : NULL, text);
}

static LLVMValueRef place_of(const struct loop *loop)
{
    LLVMValueRef test = LLVMGetBasicBlockTerminator(loop->header->ir);
    return LLVMGetDebugLocLine(test) || !loop->enter ? test : loop->enter;
}

/* Not one of the system's headers, nor generated. */
static bool is_users(const struct loop *loop)
{
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(place_of(loop), &length);
    return length && *file != '<' && !starts_with(copy_text(file, length), "/usr/include/") &&
           !starts_with(copy_text(file, length), "/usr/lib/") &&
           !(loop->flags & ROOTBALL_LOOP_GANGS);
}

static const char *levels_of(const struct split *split)
{
    if (split->flags & RBI_SPLIT_NO_LANES)
        return "gangs";
    if (!split->parent || split->flags & RBI_SPLIT_AMONG_GANGS)
        return split->has_team ? "gangs" : "gangs and vector lanes";
    return split->has_team ? "workers" : "vector lanes";
}

static void add_results(struct text *text, const struct parallel_loop *parallel)
{
    static const char *const operators[] = {"+", "*", "max", "min", "&", "|", "^", "&&", "||", "*"};
    EACH (carried, parallel->carried) {
        const char *name = source_name(carried->phi);
        if (*name && carried->operation == LAST_VALUE)
            text_add(text, "; keeps the last '%s'", name);
        else if (*name && carried->operation < (int)COUNT_OF(operators))
            text_add(text, "; reduction(%s:%s)", operators[carried->operation], name);
    }
}

static void add_conditions(struct text *text, const struct parallel_loop *parallel)
{
    string_list conditions = {0};
    EACH (test, parallel->tests)
        add_once(&conditions,
                 test->reach ? format("it stays inside '%s'", test->names[0])
                 : equal(test->names[0], test->names[1])
                     ? format("its iterations use different parts of '%s'", test->names[0])
                     : format("'%s' is apart from '%s'", test->names[0], test->names[1]));
    EACH (condition, conditions)
        text_add(text, "%s%s",
                 condition == conditions.items ? "; if the launch finds that " : ", and ",
                 *condition);
}

static const char *describe_schedule(const struct loop *loop)
{
    const struct split *split = loop->split;
    struct text text = {0};
    text_add(&text, "loop is parallel, over %s", levels_of(split));
    if (loop != outermost_loop(split))
        text_add(&text, ", as one with the loop around it");
    else if (split->parent && !(split->flags & RBI_SPLIT_AMONG_GANGS))
        text_add(&text, ", where the trip counts favour it");
    EACH (parallel, split->loops) {
        if ((*parallel)->loop == loop) {
            add_results(&text, *parallel);
            add_conditions(&text, *parallel);
        }
    }
    return text.data;
}

/* The outermost loop around it, if none up to there has a directive. */
static const struct loop *undirected_around(const struct plan *plan, const struct loop *loop)
{
    const struct loop *outermost = NULL;
    for (const struct loop *each = loop->around; each && each != plan->gangs; each = each->around) {
        if (!(each->flags & LOOP_UNDIRECTED))
            return NULL;
        outermost = each;
    }
    return outermost;
}

static void remark_on_loop(const struct plan *plan, const struct loop *loop, remark_list *remarks)
{
    const char *obstacle = table_get(&plan->obstacles, loop);
    const bool is_promised =
        loop->flags & ROOTBALL_LOOP_INDEPENDENT && !(loop->flags & ROOTBALL_LOOP_SEQ);
    const bool has_level = loop->flags & (ROOTBALL_LOOP_WORKER | ROOTBALL_LOOP_VECTOR);
    if (loop->split)
        add_remark(remarks, REMARK_INFO, place_of(loop), describe_schedule(loop));
    else if (obstacle)
        add_remark(remarks, REMARK_INFO, place_of(loop),
                   format("loop runs in order: %s", obstacle));
    if (plan->gangs && is_promised && !loop->trips->count && loop->around == plan->gangs &&
        !has_level)
        add_remark(remarks, REMARK_ERROR, place_of(loop),
                   format("gangs cannot share this loop: %s\n  fix: compare its index with a bound "
                          "that it does not change, and add a fixed step",
                          obstacle));
    const struct loop *outer = undirected_around(plan, loop);
    if (plan->kind == ROOTBALL_KERNEL_PARALLEL && is_promised && outer && is_users(outer) &&
        !plan->gangs && (!has_level || loop->flags & ROOTBALL_LOOP_GANG))
        add_remark(
            remarks, REMARK_WARNING, place_of(outer),
            format("this loop has no directive, but the loop at line %u in it has one; other "
                   "compilers repeat it in every gang\n  fix: put `#pragma acc loop` on it, or "
                   "`#pragma acc loop seq` if it must run in order",
                   LLVMGetDebugLocLine(place_of(loop))));
}

static void warn_of_one_thread(const struct plan *plan, remark_list *remarks)
{
    EACH (each, plan->flow->loops) {
        const struct loop *loop = *each;
        const char *obstacle = table_get(&plan->obstacles, loop);
        if (!obstacle || !is_users(loop) || loop->flags & ROOTBALL_LOOP_SEQ)
            continue;
        const char *fix =
            loop->flags & ROOTBALL_LOOP_INDEPENDENT || !loop->trips->count
                ? "remove what orders its iterations"
                : "if its iterations are independent, put `#pragma acc loop independent` on it";
        add_remark(
            remarks, REMARK_WARNING, place_of(loop),
            format("the whole construct runs on one thread, since this loop must run in order: %s\n"
                   "  fix: %s; if one thread is meant, use `serial`",
                   obstacle, fix));
        return;
    }
}

/* A local has one place for each subteam. That suits an array, which ends with its block, but not
 * what alloca() gives in each iteration of a loop. */
static void refuse_piled_up_locals(const struct plan *plan, remark_list *remarks)
{
    EACH (local, plan->memory->locals) {
        const struct loop *loop = block_of(plan->flow, (*local)->pointer)->body_of;
        bool ends = !loop || loop->split || !LLVMIsAAllocaInst((*local)->pointer) ||
                    !LLVMGetDebugLocLine((*local)->pointer);
        if (ends)
            continue;
        EACH (block, plan->flow->blocks)
            EACH_INSTRUCTION (each, (*block)->ir)
                ends |=
                    (starts_with(callee_of(each), "llvm.stackrestore") && is_in_body(loop, *block));
        if (!ends)
            add_remark(remarks, REMARK_ERROR, (*local)->pointer,
                       "a kernel cannot call alloca in a loop that runs in order\n  fix: declare "
                       "an array, or use malloc");
    }
}

void remark_on_plan(const struct plan *plan, remark_list *remarks)
{
    EACH (loop, plan->flow->loops)
        if (is_users(*loop))
            remark_on_loop(plan, *loop, remarks);
    refuse_piled_up_locals(plan, remarks);
    if (!plan->splits.count)
        warn_of_one_thread(plan, remarks);
}
