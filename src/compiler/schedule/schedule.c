/* Takes kernels through the stages:
 *
 *     inline and tidy    so that loops, markers and accesses are all in one function
 *     accumulators       sums in memory become variables
 *     plan_splits        which loops are parallel     (flow, trips, memory, carried, dependence)
 *     plan_teams         solos, waits and shared locals
 *     pack_variant       what a launch needs to know
 *     emit_kernel        the code for many threads
 *
 * The passes that run first must leave loops as they were written, with the test at the top. */
#include "compiler/schedule/accumulators.h"
#include "compiler/schedule/emit.h"
#include "compiler/schedule/remarks.h"
#include "compiler/schedule/trips.h"
#include "compiler/schedule/watch.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define TIDY "sroa<modify-cfg>,early-cse,simplifycfg"
#define ANALYSABLE                                                                                 \
    "function(" TIDY ",lower-constant-intrinsics,lower-expect,sroa<modify-cfg>,instsimplify,"      \
    "early-cse<memssa>,simplifycfg,adce,loop-simplify,break-crit-edges)"

/* In instructions. A larger function with no markers stays a call, known by its attributes. */
enum { LARGEST_INLINED = 1500, INLINING_ROUNDS = 8 };

static bool is_named(LLVMValueRef function, const char *prefix)
{
    return starts_with(symbol_name(function), prefix);
}

struct weight {
    size_t size; /* with all that would be inlined into it */
    bool must_inline, is_open, recurses;
};

static const struct weight *weigh(LLVMValueRef function, struct table *weights)
{
    struct weight *weight = table_get(weights, function);
    if (weight) {
        weight->recurses |= weight->is_open;
        return weight;
    }
    weight = allocate(sizeof *weight);
    weight->is_open = true;
    table_put(weights, function, weight);
    EACH_BLOCK (block, function) {
        EACH_INSTRUCTION (each, block) {
            LLVMValueRef callee = *callee_of(each) ? LLVMGetCalledValue(each) : NULL;
            weight->size += !is_annotation(each);
            weight->must_inline |=
                (callee && is_annotation(each) && is_named(callee, "rootball_")) ||
                (LLVMIsAAllocaInst(each) && !LLVMIsConstant(operand(each, 0)));
            const struct weight *inner =
                callee && !LLVMIsDeclaration(callee) ? weigh(callee, weights) : NULL;
            if (inner && !inner->recurses &&
                (inner->must_inline || inner->size <= LARGEST_INLINED)) {
                weight->size += inner->size;
                weight->must_inline |= inner->must_inline;
            }
        }
    }
    weight->is_open = false;
    return weight;
}

static bool is_called(LLVMValueRef function)
{
    for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
        if (LLVMIsACallInst(LLVMGetUser(use)) && LLVMGetCalledValue(LLVMGetUser(use)) == function)
            return true;
    return false;
}

/* Returns whether there is something new to inline. */
static bool choose_inlined(LLVMModuleRef module, struct table *chosen)
{
    struct table weights = {0};
    bool is_any = false;
    for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each)) {
        if (LLVMIsDeclaration(each) || is_named(each, "rootball_team_") || !is_called(each))
            continue;
        const struct weight *weight = weigh(each, &weights);
        if (weight->recurses || (!weight->must_inline && weight->size > LARGEST_INLINED) ||
            table_get(chosen, each))
            continue;
        remove_attribute(each, "noinline");
        add_attribute(each, "alwaysinline", 0);
        table_put(chosen, each, each);
        is_any = true;
    }
    return is_any;
}

/* clang declares these as if they could touch anything, which would keep their loops in order. */
static void describe_library(LLVMValueRef function)
{
    const char *name = symbol_name(function);
    if (is_one_of(name, "__mulsc3 __muldc3 __divsc3 __divdc3 __powisf2 __powidf2 lgamma lgammaf"))
        add_attribute(function, "memory", 0);
    if (is_one_of(name, "sincos sincosf remquo remquof rand_r")) {
        add_attribute(function, "memory", READS_ARGUMENTS | WRITES_ARGUMENTS);
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            if (is_pointer(LLVMGetParam(function, i)))
                add_parameter_attribute(function, i, "nocapture", 0);
    }
}

static void inline_callees(LLVMModuleRef module, LLVMTargetMachineRef target)
{
    for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each)) {
        remove_attribute(each, "optnone");
        if (LLVMIsDeclaration(each))
            describe_library(each);
        else if (!is_named(each, "rootball_team_"))
            restore_names(each);
        /* They keep their order, and yet stand in the way of no load or store. */
        if (is_named(each, "rootball_loop_") || is_named(each, "rootball_iteration") ||
            is_named(each, "rootball_reduces_") || is_named(each, "rootball_tally") ||
            is_named(each, "rootball_kernel"))
            if (LLVMIsDeclaration(each))
                add_attribute(each, "memory", READS_HIDDEN | WRITES_HIDDEN);
    }
    apply_passes(module, "function(lower-invoke," TIDY ")", target);
    /* Inlining shows where a call through a block or a pointer leads, which may then be inlined. */
    struct table chosen = {0};
    for (int round = 0; round < INLINING_ROUNDS && choose_inlined(module, &chosen); round++)
        apply_passes(module, "always-inline,function(" TIDY ",early-cse<memssa>)", target);
    apply_passes(module, "inferattrs,cgscc(function-attrs)", target);
}

static bool has_nested_loops(LLVMValueRef function)
{
    const struct flow *flow = find_flow(function);
    size_t depth = 0, gangs = 0;
    EACH (loop, flow->loops) {
        size_t own = 0;
        for (const struct loop *each = *loop; each; each = each->outer)
            own++;
        depth = own > depth ? own : depth;
    }
    const value_list enters = calls_in(function, "rootball_loop_enter");
    EACH (enter, enters) {
        int64_t flags = 0;
        constant_of(operand(*enter, 0), &flags);
        gangs += (flags & (ROOTBALL_LOOP_GANGS | ROOTBALL_LOOP_COUNTED)) == ROOTBALL_LOOP_GANGS;
    }
    return depth >= 2 + gangs;
}

/* Kernels' debug information hangs on a unit of its own, and the users' is inlined into that. */
struct debug_unit {
    LLVMDIBuilderRef builder;
    LLVMMetadataRef file;
};

static void give_subprogram(LLVMValueRef variant, LLVMValueRef entry, LLVMBuilderRef builder,
                            struct debug_unit *unit)
{
    LLVMMetadataRef original = LLVMGetSubprogram(entry);
    if (!original)
        return;
    LLVMMetadataRef file = LLVMDIScopeGetFile(original);
    if (!unit->file) {
        unit->file = file;
        LLVMDIBuilderCreateCompileUnit(unit->builder, LLVMDWARFSourceLanguageC11, file, "", 0, true,
                                       "", 0, 0, "", 0, LLVMDWARFEmissionLineTablesOnly, 0, false,
                                       false, "", 0, "", 0);
    }
    size_t length;
    const char *name = LLVMGetValueName2(variant, &length);
    const unsigned line = LLVMDISubprogramGetLine(original);
    LLVMMetadataRef scope = LLVMDIBuilderCreateFunction(
        unit->builder, file, name, length, name, length, file, line,
        LLVMDIBuilderCreateSubroutineType(unit->builder, file, NULL, 0, LLVMDIFlagZero), false,
        true, line, LLVMDIFlagZero, true);
    LLVMSetSubprogram(variant, scope);
    LLVMSetCurrentDebugLocation2(
        builder, LLVMDIBuilderCreateDebugLocation(LLVMGetTypeContext(LLVMTypeOf(entry)), line, 0,
                                                  scope, NULL));
}

static void copy_target_attributes(LLVMValueRef from, LLVMValueRef to)
{
    const unsigned whole = (unsigned)LLVMAttributeFunctionIndex;
    const unsigned count = LLVMGetAttributeCountAtIndex(from, whole);
    LLVMAttributeRef *attributes = allocate((count + 1) * sizeof *attributes);
    LLVMGetAttributesAtIndex(from, whole, attributes);
    for (unsigned i = 0; i < count; i++)
        if (LLVMIsStringAttribute(attributes[i]))
            LLVMAddAttributeAtIndex(to, whole, attributes[i]);
}

/* A function that only calls the entry. Inlining then makes it a copy. */
static LLVMValueRef new_variant(LLVMValueRef entry, const char *name, enum rbi_machine machine,
                                struct debug_unit *unit)
{
    LLVMModuleRef module = LLVMGetGlobalParent(entry);
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef pointers[] = {LLVMPointerTypeInContext(context, 0),
                              LLVMPointerTypeInContext(context, 0)};
    LLVMValueRef variant =
        LLVMAddFunction(module, name,
                        LLVMFunctionType(LLVMVoidTypeInContext(context), pointers,
                                         machine == RBI_MACHINE_GPU ? 1 : 2, false));
    copy_target_attributes(entry, variant);
    add_attribute(variant, "nounwind", 0);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, variant, ""));
    give_subprogram(variant, entry, builder, unit);
    value_list unread = {0};
    for (unsigned i = 0; i < LLVMCountParams(entry); i++)
        APPEND(unread, LLVMBuildAlloca(builder, LLVMTypeOf(LLVMGetParam(entry, i)), ""));
    for (unsigned i = 0; i < unread.count; i++)
        if (LLVMTypeOf(unread.items[i]) != LLVMTypeOf(LLVMGetParam(entry, i)))
            unread.items[i] = LLVMConstNull(LLVMTypeOf(LLVMGetParam(entry, i)));
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(entry), entry, unread.items,
                   (unsigned)unread.count, "");
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    return variant;
}

static void set_convention(LLVMValueRef function, enum rbi_machine machine, uint32_t parameter_size)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    add_parameter_attribute(function, 0, "align", 16);
    add_parameter_attribute(function, 0, "readonly", 0);
    add_parameter_attribute(function, 0, "noalias", 0);
    add_parameter_attribute(function, 0, "dereferenceable", parameter_size);
    if (machine != RBI_MACHINE_GPU)
        return;
    LLVMSetFunctionCallConv(function, LLVMPTXKernelCallConv);
    add_attribute(function, "convergent", 0);
    LLVMAddAttributeAtIndex(
        function, 1,
        LLVMCreateTypeAttribute(context, LLVMGetEnumAttributeKindForName("byval", 5),
                                LLVMArrayType2(LLVMInt8TypeInContext(context), parameter_size)));
}

/* As in a matrix product: each thread of a tile runs one long loop over what its neighbours read.
 */
static bool is_dense_product(const struct plan *plan)
{
    const struct split *split = plan->splits.count == 1 ? plan->splits.items[0] : NULL;
    if (!split || !(split->flags & RBI_SPLIT_TILED))
        return false;
    const loop_list *inner = &split->loops.items[split->loops.count - 1]->loop->inner;
    int64_t count = RBI_WARP;
    if (inner->count == 1)
        constant_of(inner->items[0]->trips->count, &count);
    return inner->count == 1 && !inner->items[0]->inner.count && count >= RBI_WARP;
}

/* As in a table's lookup: threads mostly wait for loads, and have little to keep meanwhile. */
static bool is_search(const struct plan *plan)
{
    size_t size = 0;
    EACH (block, plan->flow->blocks)
        EACH_INSTRUCTION (each, (*block)->ir)
            size += calls_large_function(each) ? LARGEST_INLINED : !is_annotation(each);
    return plan->splits.count && plan->splits.items[0]->flags & RBI_SPLIT_DIVERGES &&
           size < LARGEST_INLINED;
}

static void annotate(LLVMValueRef function, const char *name, unsigned value)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMMetadataRef parts[] = {
        LLVMValueAsMetadata(function), LLVMMDStringInContext2(context, name, strlen(name)),
        LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), value, false))};
    LLVMAddNamedMetadataOperand(
        LLVMGetGlobalParent(function), "nvvm.annotations",
        LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, parts, COUNT_OF(parts))));
}

/* NVIDIA's assembler gives a product 32 registers, too few to have its loop's loads under way
 * together. It may give a search 80 or more, which leaves room for too few threads. */
static void guide_registers(const struct plan *plan)
{
    enum { SEARCH_REGISTERS = 64 };
    if (is_dense_product(plan)) {
        annotate(plan->flow->function, "maxntidx", RBI_TILE_THREADS);
        annotate(plan->flow->function, "minctasm", 1);
    } else if (is_search(plan)) {
        annotate(plan->flow->function, "maxnreg", SEARCH_REGISTERS);
    }
}

static void finish_variant(struct scheduled_kernel *kernel, struct plan *plan,
                           enum rbi_machine machine, struct rbi_schedule *header,
                           remark_list *remarks)
{
    LLVMValueRef function = plan->flow->function;
    const int index = plan->variant == RBI_NESTED && !uses_nesting(plan) ? RBI_FLAT : plan->variant;
    plan_teams(plan);
    struct layout *layout = lay_out_parameters(plan);
    if (!layout || layout->size > RBI_PARAMETER_BYTES) {
        remark_on_kernel(
            function, REMARK_ERROR,
            format("the variables that this construct takes by value need more than %d bytes\n"
                   "  fix: name the largest in a data clause",
                   RBI_PARAMETER_BYTES),
            remarks);
        return;
    }
    struct rbi_variant *variant = &header->variants[index];
    *variant = pack_variant(plan, layout, machine, &kernel->schedule);
    if (machine == RBI_MACHINE_GPU)
        guide_registers(plan);
    watch_shared_arrays(plan);
    emit_kernel(plan, layout, machine);
    variant->flags = layout->flags;
    variant->partial_size = layout->partial_size;
    set_convention(function, machine, layout->size);
    kernel->variants[index] = format("%s", symbol_name(function));
}

/* The function that may become one variant. Only the flat one is always there. */
struct copy {
    LLVMValueRef function;
    test_list assumptions;
};

static struct plan *plan_copy(const struct copy *copies, int variant)
{
    LLVMValueRef function = copies[variant].function;
    struct plan *plan =
        plan_splits(function, LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)), variant);
    plan->assumptions = copies[variant].assumptions;
    return plan;
}

static void schedule_kernel(struct scheduled_kernel *kernel, const struct copy *copies,
                            enum rbi_machine machine, remark_list *remarks)
{
    struct rbi_schedule header = {0};
    text_append(&kernel->schedule, (const char *)&header, sizeof header);
    const int first = copies[RBI_NESTED].function ? RBI_NESTED : RBI_FLAT;
    struct plan *plan = plan_copy(copies, first);
    bool is_wanted[RBI_VARIANTS] = {
        [RBI_FLAT] = uses_nesting(plan), [RBI_INNER] = uses_nesting(plan) && may_starve(plan)};
    for (int variant = 0; variant < RBI_AS_WRITTEN; variant++)
        is_wanted[RBI_AS_WRITTEN] |= copies[variant].assumptions.count > 0;
    const bool has_groups = is_wanted[RBI_INNER] && may_use_groups(plan);
    remark_on_plan(plan, remarks);
    finish_variant(kernel, plan, machine, &header, remarks);
    for (int variant = 0; variant < RBI_VARIANTS; variant++) {
        plan = is_wanted[variant] ? plan_copy(copies, variant) : NULL;
        if (plan && variant == RBI_INNER && has_groups)
            use_groups(plan);
        if (plan && (plan->splits.count || variant == RBI_AS_WRITTEN))
            finish_variant(kernel, plan, machine, &header, remarks);
        else if (copies[variant].function && variant != first)
            LLVMDeleteFunction(copies[variant].function);
    }
    memcpy(kernel->schedule.data, &header, sizeof header);
}

static void make_copies(LLVMValueRef entry, size_t index, enum rbi_machine machine,
                        struct debug_unit *unit, struct copy *copies)
{
    const char *place = machine == RBI_MACHINE_GPU   ? "gpu"
                        : machine == RBI_MACHINE_SIM ? "sim"
                                                     : "host";
    const bool may_nest = machine != RBI_MACHINE_HOST && has_nested_loops(entry);
    const bool is_wanted[] = {[RBI_FLAT] = true,
                              [RBI_NESTED] = may_nest,
                              [RBI_INNER] = may_nest,
                              [RBI_AS_WRITTEN] = kind_of_kernel(entry) != ROOTBALL_KERNEL_SERIAL &&
                                                 may_have_accumulators(entry)};
    for (int variant = 0; variant < RBI_VARIANTS; variant++)
        if (is_wanted[variant])
            copies[variant].function = new_variant(
                entry, format("rootball_%s_%zu_%d", place, index, variant), machine, unit);
    remove_attribute(entry, "noinline");
    add_attribute(entry, "alwaysinline", 0);
    LLVMSetLinkage(entry, LLVMInternalLinkage);
}

void schedule_kernels(LLVMModuleRef module, LLVMTargetMachineRef target, enum rbi_machine machine,
                      struct scheduled_kernel *kernels, size_t count, remark_list *remarks)
{
    inline_callees(module, target);
    struct copy(*copies)[RBI_VARIANTS] = allocate((count + 1) * sizeof *copies);
    struct debug_unit unit = {LLVMCreateDIBuilder(module), NULL};
    for (size_t i = 0; i < count; i++)
        make_copies(kernels[i].entry, i, machine, &unit, copies[i]);
    LLVMDIBuilderFinalize(unit.builder);
    LLVMDisposeDIBuilder(unit.builder);
    apply_passes(module, "always-inline,globaldce," ANALYSABLE, target);
    bool has_changed = false;
    for (size_t i = 0; i < count; i++) {
        struct copy *as_written = &copies[i][RBI_AS_WRITTEN];
        for (struct copy *copy = copies[i]; as_written->function && copy < as_written; copy++)
            if (copy->function)
                replace_accumulators(copy->function, LLVMGetModuleDataLayout(module),
                                     &copy->assumptions);
        has_changed |= as_written->function != NULL;
    }
    if (has_changed)
        apply_passes(module, "function(adce,sroa<modify-cfg>,adce,loop-simplify,break-crit-edges)",
                     target);
    for (size_t i = 0; i < count; i++)
        schedule_kernel(&kernels[i], copies[i], machine, remarks);
    for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each)) {
        erase_all_markers(each);
        if (is_named(each, "rootball_team_"))
            LLVMSetLinkage(each, LLVMInternalLinkage);
    }
    /* The second round is for the functions that combine, which team.c calls by pointer. */
    apply_passes(module,
                 "always-inline,function(sroa<modify-cfg>,instsimplify,simplifycfg,adce),"
                 "always-inline,globaldce",
                 target);
}
