/* Lists accesses and locals. What cannot be followed counts as "may". */
#include "compiler/schedule/memory.h"
#include "compiler/schedule/trips.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

/* Collects the pointers that `pointer` may be indexed from, through phis and selects. */
static void find_bases(LLVMValueRef pointer, value_list *seen, value_list *bases)
{
    while (opcode_of(pointer) == LLVMGetElementPtr || opcode_of(pointer) == LLVMAddrSpaceCast)
        pointer = operand(pointer, 0);
    const LLVMOpcode opcode = opcode_of(pointer);
    if (opcode != LLVMPHI && opcode != LLVMSelect) {
        add_value_once(bases, pointer);
    } else if (!has_value(seen, pointer)) {
        APPEND(*seen, pointer);
        for (unsigned i = opcode == LLVMSelect; i < operand_count(pointer); i++)
            find_bases(operand(pointer, i), seen, bases);
    }
}

static LLVMValueRef base_of(LLVMValueRef pointer)
{
    value_list seen = {0}, bases = {0};
    find_bases(pointer, &seen, &bases);
    return bases.count == 1 ? bases.items[0] : seen.count ? seen.items[0] : pointer;
}

static bool is_local(LLVMValueRef value)
{
    return opcode_of(value) == LLVMAlloca || starts_with(callee_of(value), "rootball_private");
}

static struct access access_at(const struct memory *memory, LLVMValueRef instruction,
                               LLVMValueRef address, uint64_t size, bool writes)
{
    LLVMValueRef base = address ? base_of(address) : NULL;
    return (struct access){
        instruction,     NULL, address, base, size, table_get(&memory->local_at, base),
        .writes = writes};
}

static uint64_t size_of(const struct memory *memory, LLVMValueRef value)
{
    return LLVMStoreSizeOfType(memory->layout, LLVMTypeOf(value));
}

struct access access_of_load(const struct memory *memory, LLVMValueRef load)
{
    return access_at(memory, load, operand(load, 0), size_of(memory, load), false);
}

/* Whether it reads the launch's arguments or a constant, which nothing writes. */
static bool reads_constant(const struct access *access)
{
    return access->base && !access->writes &&
           (is_call_to(access->base, "rootball_argument") ||
            (LLVMIsAGlobalVariable(access->base) && LLVMIsGlobalConstant(access->base)));
}

static void add_access(struct memory *memory, const struct block *block, struct access access)
{
    if (reads_constant(&access))
        return;
    struct access *kept = allocate(sizeof *kept);
    *kept = access;
    kept->block = block;
    APPEND(memory->accesses, kept);
    if (access.local)
        access.local->is_written |= access.writes;
}

static void add_call(struct memory *memory, const struct block *block, LLVMValueRef call)
{
    const unsigned effects = effects_of_call(call);
    int64_t size = 0;
    if (LLVMIsAMemIntrinsic(call))
        constant_of(operand(call, 2), &size);
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (!is_pointer(operand(call, i)) || !(effects & (READS_ARGUMENTS | WRITES_ARGUMENTS)))
            continue;
        const bool writes = effects & WRITES_ARGUMENTS && !argument_has(call, i, "readonly") &&
                            !argument_has(call, i, "readnone") && !argument_has(call, i, "byval");
        add_access(memory, block,
                   access_at(memory, call, operand(call, i), (uint64_t)size, writes));
    }
    if (effects & (READS_OTHER | WRITES_OTHER | WRITES_HIDDEN))
        add_access(memory, block,
                   access_at(memory, call, NULL, 0, effects & (WRITES_OTHER | WRITES_HIDDEN)));
}

static void add_instruction(struct memory *memory, const struct block *block, LLVMValueRef each)
{
    const LLVMOpcode opcode = opcode_of(each);
    struct access access;
    if (opcode == LLVMCall && !is_annotation(each))
        add_call(memory, block, each);
    if (opcode == LLVMLoad)
        access = access_of_load(memory, each);
    else if (opcode == LLVMStore)
        access = access_at(memory, each, operand(each, 1), size_of(memory, operand(each, 0)), true);
    else if (opcode == LLVMAtomicRMW || opcode == LLVMAtomicCmpXchg)
        access = access_at(memory, each, operand(each, 0), size_of(memory, operand(each, 1)), true);
    else
        return;
    access.is_atomic =
        opcode == LLVMAtomicCmpXchg || LLVMGetOrdering(each) != LLVMAtomicOrderingNotAtomic;
    /* Two threads could read two values, so such a load is treated as a store: one thread makes it.
     */
    access.writes |= opcode == LLVMLoad && !is_pure(each);
    add_access(memory, block, access);
}

static bool is_kept_by(LLVMValueRef user, LLVMValueRef pointer)
{
    switch (opcode_of(user)) {
    case LLVMLoad:
    case LLVMICmp:
        return false;
    case LLVMStore:
        return operand(user, 0) == pointer;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return operand(user, operand_count(user) - 1) == pointer;
    case LLVMCall:
        for (unsigned i = 0; !is_annotation(user) && i < LLVMGetNumArgOperands(user); i++)
            if (operand(user, i) == pointer && !argument_has(user, i, "nocapture") &&
                !argument_has(user, i, "byval"))
                return true;
        return false;
    default:
        return true;
    }
}

static const struct loop *common_region(const struct loop *a, const struct loop *b)
{
    while (!is_around(a, b))
        a = a->around;
    return a;
}

/* The innermost region of those from `declared` down to `used` that no ordered loop is around: a
 * value could otherwise stay in the local from one run of that region to the next. */
static const struct loop *home_between(const struct loop *declared, const struct loop *used)
{
    const struct loop *home = used;
    for (const struct loop *each = used; each != declared; each = each->around)
        if (!(each->flags & ROOTBALL_LOOP_INDEPENDENT) || each->flags & ROOTBALL_LOOP_SEQ)
            home = each->around;
    return home;
}

static void follow_local(const struct flow *flow, struct local *local)
{
    value_list pointers = {0};
    const struct loop *used = NULL;
    const struct block *started = NULL;
    bool is_used = false;
    APPEND(pointers, local->pointer);
    for (size_t i = 0; i < pointers.count; i++) {
        const value_list users = users_of(pointers.items[i]);
        EACH (user, users) {
            const struct block *block = block_of(flow, *user);
            const LLVMOpcode opcode = opcode_of(*user);
            if (!block || block->is_dead_end)
                continue;
            if (starts_with(callee_of(*user), "llvm.lifetime.start"))
                for (started = started ? started : block; !dominates(started, block);)
                    started = started->dominator;
            if (opcode == LLVMGetElementPtr || opcode == LLVMPHI || opcode == LLVMSelect) {
                local->escapes |= base_of(*user) != local->pointer;
                add_value_once(&pointers, *user);
            } else {
                local->escapes |= is_kept_by(*user, pointers.items[i]);
            }
            if (!is_annotation(*user)) {
                used = is_used ? common_region(used, block->region_of) : block->region_of;
                is_used = true;
            }
        }
    }
    local->declared = started ? started : block_of(flow, local->pointer);
    const struct loop *declared = common_region(local->declared->region_of, used);
    local->home = is_used ? home_between(declared, used) : local->declared->region_of;
}

static void measure_local(const struct memory *memory, struct local *local)
{
    /* A GPU sets aside a stack for every thread that it can hold, which is some 270,000. */
    const uint64_t largest_on_stack = 8192;
    int64_t count;
    local->element_size =
        LLVMIsAAllocaInst(local->pointer)
            ? LLVMABISizeOfType(memory->layout, LLVMGetAllocatedType(local->pointer))
            : 1;
    local->fits_stack = constant_of(operand(local->pointer, 0), &count) &&
                        (uint64_t)count * local->element_size <= largest_on_stack;
}

static struct memory *survey(const struct flow *flow, LLVMTargetDataRef layout)
{
    struct memory *memory = allocate(sizeof *memory);
    memory->layout = layout;
    EACH (block, flow->blocks) {
        EACH_INSTRUCTION (each, (*block)->ir) {
            if (is_local(each)) {
                struct local *local = allocate(sizeof *local);
                local->pointer = each;
                follow_local(flow, local);
                measure_local(memory, local);
                APPEND(memory->locals, local);
                table_put(&memory->local_at, each, local);
            } else if (is_call_to(each, "rootball_kernel")) {
                EACH (access, memory->accesses)
                    ((struct access *)*access)->is_prologue = !(*access)->writes;
            } else if (!(*block)->is_dead_end && !is_hoisted_copy(each)) {
                add_instruction(memory, *block, each);
            }
        }
    }
    return memory;
}

static void make_copy(LLVMValueRef call)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(call)));
    LLVMPositionBuilderBefore(builder, call);
    LLVMValueRef bytes = operand(call, 1);
    LLVMValueRef copy = LLVMBuildArrayAlloca(
        builder, LLVMInt8TypeInContext(LLVMGetTypeContext(LLVMTypeOf(call))), bytes, "");
    LLVMSetAlignment(copy, 16);
    /* With no line, it is not taken for one that the user wrote. */
    LLVMInstructionSetDebugLoc(copy, NULL);
    LLVMBuildMemCpy(builder, copy, 16, operand(call, 0), 1, bytes);
    LLVMReplaceAllUsesWith(call, copy);
    LLVMDisposeBuilder(builder);
}

struct memory *find_memory(const struct flow *flow, LLVMTargetDataRef layout)
{
    struct memory *memory = survey(flow, layout);
    bool has_changed = false;
    EACH (local, memory->locals) {
        LLVMValueRef call = (*local)->pointer;
        if (!is_call_to(call, "rootball_private_copy"))
            continue;
        if ((*local)->is_written || (*local)->escapes)
            make_copy(call);
        else
            LLVMReplaceAllUsesWith(call, operand(call, 0));
        LLVMInstructionEraseFromParent(call);
        has_changed = true;
    }
    return has_changed ? survey(flow, layout) : memory;
}

/* ---- Aliasing ---- */

enum { TAG_STRUCT, TAG_SCALAR, TAG_OFFSET, TYPE_PARENT = 1 };

static bool is_kind_of(LLVMValueRef type, LLVMValueRef ancestor)
{
    while (type != ancestor && operand_count(type) > TYPE_PARENT)
        type = operand(type, TYPE_PARENT);
    return type == ancestor;
}

static LLVMValueRef root_of(LLVMValueRef type)
{
    while (operand_count(type) > TYPE_PARENT)
        type = operand(type, TYPE_PARENT);
    return type;
}

/* By the language's aliasing rules, which clang records as `tbaa` tags. */
static bool have_different_types(LLVMValueRef a, LLVMValueRef b)
{
    const unsigned kind = LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(a)), "tbaa", 4);
    LLVMValueRef x = LLVMGetMetadata(a, kind), y = LLVMGetMetadata(b, kind);
    if (!x || !y || LLVMIsACallInst(a) || LLVMIsACallInst(b))
        return false;
    LLVMValueRef own = operand(x, TAG_SCALAR), other = operand(y, TAG_SCALAR);
    if (operand(x, TAG_STRUCT) == operand(y, TAG_STRUCT) && own == other)
        return operand(x, TAG_OFFSET) != operand(y, TAG_OFFSET);
    return root_of(own) == root_of(other) && !is_kind_of(own, other) && !is_kind_of(other, own);
}

static bool is_argument(LLVMValueRef base)
{
    return opcode_of(base) == LLVMLoad &&
           is_call_to(base_of(operand(base, 0)), "rootball_argument");
}

bool may_alias(const struct access *a, const struct access *b)
{
    if ((a->base && is_call_to(a->base, "rootball_tally")) ||
        (b->base && is_call_to(b->base, "rootball_tally")))
        return a->base == b->base;
    if (a->local && b->local)
        return a->local == b->local;
    if (a->local || b->local) {
        LLVMValueRef other = a->local ? b->base : a->base;
        if (!(a->local ? a : b)->local->escapes ||
            (other && (LLVMIsAGlobalVariable(other) || is_argument(other))))
            return false;
    }
    if (a->base && b->base && LLVMIsAGlobalVariable(a->base) && LLVMIsAGlobalVariable(b->base))
        return a->base == b->base;
    return !have_different_types(a->instruction, b->instruction);
}

/* clang names a member's address after the member, and adds digits to a name that is taken. */
static const char *member_name(LLVMValueRef address)
{
    if (opcode_of(address) != LLVMGetElementPtr ||
        LLVMGetTypeKind(LLVMGetGEPSourceElementType(address)) != LLVMStructTypeKind ||
        operand_count(address) < 3)
        return NULL;
    return source_name(address);
}

static const char *describe_pointer(LLVMValueRef base)
{
    if (LLVMIsACallInst(base))
        return is_local(base) ? "a private array" : format("%s()", callee_of(base));
    if (opcode_of(base) != LLVMLoad)
        return *source_name(base) && !equal(source_name(base), "cond") ? source_name(base)
               : is_local(base)                                        ? "a local array"
                                                                       : "a pointer";
    LLVMValueRef from = base_of(operand(base, 0));
    const char *member = member_name(operand(base, 0));
    if (is_call_to(from, "rootball_argument"))
        return string_of(operand(from, 2));
    if (member && *member && *member != '_')
        return format("%s->%s", describe_pointer(from), member);
    return from == operand(base, 0) || member ? describe_pointer(from)
                                              : format("%s[]", describe_pointer(from));
}

const char *describe_data(const struct access *access)
{
    if (access->base)
        return describe_pointer(access->base);
    return *callee_of(access->instruction) ? callee_of(access->instruction) : "a function pointer";
}
