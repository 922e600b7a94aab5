/* Questions about IR, and the few changes to it that the C API makes awkward. */
#include "compiler/schedule/ir.h"

#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

#define uthash_malloc(size) allocate(size)
#define uthash_free(pointer, size) ((void)0)
#include <uthash.h>

struct table_entry {
    const void *value;
    UT_hash_handle hh;
    char key[];
};

static struct table_entry *find_entry(const struct table *table, const void *key, size_t size)
{
    struct table_entry *entry;
    HASH_FIND(hh, table->entries, key, (unsigned)size, entry);
    return entry;
}

void *table_find(const struct table *table, const void *key, size_t size)
{
    const struct table_entry *entry = find_entry(table, key, size);
    return entry ? (void *)entry->value : NULL;
}

void table_add(struct table *table, const void *key, size_t size, const void *value)
{
    struct table_entry *entry = find_entry(table, key, size);
    if (!entry) {
        entry = allocate(sizeof *entry + size);
        memcpy(entry->key, key, size);
        HASH_ADD_KEYPTR(hh, table->entries, entry->key, (unsigned)size, entry);
    }
    entry->value = value;
}

void *table_get(const struct table *table, const void *key)
{
    return table_find(table, &key, sizeof key);
}

void table_put(struct table *table, const void *key, const void *value)
{
    table_add(table, &key, sizeof key, value);
}

bool has_value(const value_list *list, LLVMValueRef value)
{
    EACH (each, *list)
        if (*each == value)
            return true;
    return false;
}

void add_value_once(value_list *list, LLVMValueRef value)
{
    if (!has_value(list, value))
        APPEND(*list, value);
}

LLVMOpcode opcode_of(LLVMValueRef value)
{
    return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

LLVMValueRef operand(LLVMValueRef value, unsigned index)
{
    return LLVMGetOperand(value, index);
}

unsigned operand_count(LLVMValueRef value)
{
    return (unsigned)LLVMGetNumOperands(value);
}

bool is_cast(LLVMValueRef value)
{
    return LLVMIsACastInst(value) != NULL;
}

bool is_integer(LLVMValueRef value)
{
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 64;
}

bool is_pointer(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind;
}

unsigned bits_of(LLVMValueRef value)
{
    return is_integer(value) ? LLVMGetIntTypeWidth(LLVMTypeOf(value)) : 64;
}

bool constant_of(LLVMValueRef value, int64_t *constant)
{
    if (!value || !LLVMIsAConstantInt(value) || !is_integer(value))
        return false;
    *constant = LLVMConstIntGetSExtValue(value);
    return true;
}

value_list users_of(LLVMValueRef value)
{
    value_list users = {0};
    struct table seen = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        /* Most values have few users, and a table costs more than a short search. */
        if (users.count < 16) {
            add_value_once(&users, user);
        } else if (!table_get(&seen, user)) {
            table_put(&seen, user, user);
            value_list first = {users.items, 16, 16};
            if (!has_value(&first, user))
                APPEND(users, user);
        }
    }
    return users;
}

void replace_operand(LLVMValueRef user, LLVMValueRef old, LLVMValueRef new)
{
    for (unsigned i = 0; i < operand_count(user); i++)
        if (operand(user, i) == old)
            LLVMSetOperand(user, i, new);
}

static unsigned incoming_index(LLVMValueRef phi, LLVMBasicBlockRef block)
{
    unsigned index = 0;
    while (LLVMGetIncomingBlock(phi, index) != block)
        index++;
    return index;
}

LLVMValueRef incoming_from(LLVMValueRef phi, LLVMBasicBlockRef block)
{
    return LLVMGetIncomingValue(phi, incoming_index(phi, block));
}

void set_incoming(LLVMValueRef phi, LLVMBasicBlockRef block, LLVMValueRef value)
{
    LLVMSetOperand(phi, incoming_index(phi, block), value);
}

const char *symbol_name(LLVMValueRef value)
{
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

const char *callee_of(LLVMValueRef value)
{
    LLVMValueRef callee = LLVMIsACallInst(value) ? LLVMGetCalledValue(value) : NULL;
    return callee && LLVMIsAFunction(callee) ? symbol_name(callee) : "";
}

bool is_call_to(LLVMValueRef value, const char *name)
{
    return equal(callee_of(value), name);
}

value_list calls_in(LLVMValueRef function, const char *name)
{
    value_list calls = {0};
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (instruction, block)
            if (is_call_to(instruction, name))
                APPEND(calls, instruction);
    return calls;
}

bool is_annotation(LLVMValueRef value)
{
    static const char *const prefixes[] = {"rootball_kernel",
                                           "rootball_argument",
                                           "rootball_private",
                                           "rootball_tally",
                                           "rootball_loop_",
                                           "rootball_iteration",
                                           "rootball_gang_count",
                                           "rootball_reduces_",
                                           "llvm.lifetime.",
                                           "llvm.dbg.",
                                           "llvm.assume",
                                           "llvm.invariant.",
                                           "llvm.experimental.noalias.",
                                           "llvm.stacksave",
                                           "llvm.stackrestore",
                                           "llvm.prefetch",
                                           "rootball_check_"};
    const char *callee = callee_of(value);
    for (size_t i = 0; *callee && i < COUNT_OF(prefixes); i++)
        if (starts_with(callee, prefixes[i]))
            return true;
    return false;
}

static unsigned attribute_kind(const char *name)
{
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

static LLVMAttributeRef callee_attribute(LLVMValueRef call, unsigned index, const char *name)
{
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    return callee ? LLVMGetEnumAttributeAtIndex(callee, index, attribute_kind(name)) : NULL;
}

unsigned effects_of_call(LLVMValueRef call)
{
    const unsigned whole = (unsigned)LLVMAttributeFunctionIndex;
    const LLVMAttributeRef bounds[] = {
        LLVMGetCallSiteEnumAttribute(call, whole, attribute_kind("memory")),
        callee_attribute(call, whole, "memory")};
    unsigned effects = ~0u;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (bounds[i])
            effects &= (unsigned)LLVMGetEnumAttributeValue(bounds[i]);
    return effects;
}

bool argument_has(LLVMValueRef call, unsigned index, const char *attribute)
{
    return LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_kind(attribute)) ||
           callee_attribute(call, index + 1, attribute);
}

bool is_pure(LLVMValueRef instruction)
{
    switch (opcode_of(instruction)) {
    case LLVMLoad:
        return !LLVMGetVolatile(instruction) &&
               LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic;
    case LLVMCall:
        return !(effects_of_call(instruction) & WRITES_ANY);
    case LLVMPHI:
    case LLVMAlloca:
    case LLVMStore:
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMFence:
    case LLVMVAArg:
        return false;
    default:
        return !LLVMIsATerminatorInst(instruction);
    }
}

void add_attribute(LLVMValueRef function, const char *name, uint64_t value)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMAddAttributeAtIndex(function, (unsigned)LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(context, attribute_kind(name), value));
}

void add_parameter_attribute(LLVMValueRef function, unsigned index, const char *name,
                             uint64_t value)
{
    LLVMAddAttributeAtIndex(function, index + 1,
                            LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(function)),
                                                    attribute_kind(name), value));
}

void remove_attribute(LLVMValueRef function, const char *name)
{
    const LLVMAttributeIndex index = (LLVMAttributeIndex)LLVMAttributeFunctionIndex;
    unsigned kind = attribute_kind(name);
    if (kind)
        LLVMRemoveEnumAttributeAtIndex(function, index, kind);
    else
        LLVMRemoveStringAttributeAtIndex(function, index, name, (unsigned)strlen(name));
}

void apply_passes(LLVMModuleRef module, const char *pipeline, LLVMTargetMachineRef target)
{
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(module, pipeline, target, options);
    if (error)
        die("cannot optimise the kernels: %s", LLVMGetErrorMessage(error));
    LLVMDisposePassBuilderOptions(options);
}

struct offset offset_of(LLVMValueRef gep, LLVMTargetDataRef layout)
{
    struct offset offset = {0};
    LLVMTypeRef type = LLVMGetGEPSourceElementType(gep);
    for (unsigned i = 1; i < operand_count(gep); i++) {
        int64_t constant = 0;
        const bool is_constant = constant_of(operand(gep, i), &constant);
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            offset.constant += (int64_t)LLVMOffsetOfElement(layout, type, (unsigned)constant);
            type = LLVMStructGetTypeAtIndex(type, (unsigned)constant);
            continue;
        }
        if (i > 1)
            type = LLVMGetElementType(type);
        const int64_t scale = (int64_t)LLVMABISizeOfType(layout, type);
        if (is_constant)
            offset.constant += (int64_t)((uint64_t)constant * (uint64_t)scale);
        else
            APPEND(offset.indices, (struct scaled_index){operand(gep, i), scale});
    }
    return offset;
}

LLVMBasicBlockRef split_before(LLVMValueRef instruction)
{
    LLVMBasicBlockRef old = LLVMGetInstructionParent(instruction);
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(instruction));
    LLVMBasicBlockRef head = LLVMInsertBasicBlockInContext(context, old, "");
    const value_list branches = users_of(LLVMBasicBlockAsValue(old));
    EACH (branch, branches)
        replace_operand(*branch, LLVMBasicBlockAsValue(old), LLVMBasicBlockAsValue(head));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, head);
    for (LLVMValueRef first; (first = LLVMGetFirstInstruction(old)) != instruction;) {
        const char *name = format("%s", symbol_name(first));
        LLVMInstructionRemoveFromParent(first);
        LLVMInsertIntoBuilderWithName(builder, first, name);
    }
    LLVMBuildBr(builder, old);
    LLVMDisposeBuilder(builder);
    return head;
}

LLVMValueRef first_after_phis(LLVMBasicBlockRef block)
{
    LLVMValueRef first = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(first))
        first = LLVMGetNextInstruction(first);
    return first;
}

const char *string_of(LLVMValueRef pointer)
{
    LLVMValueRef text = LLVMIsAGlobalVariable(pointer) ? LLVMGetInitializer(pointer) : NULL;
    size_t length;
    if (!text || !LLVMIsAConstantDataSequential(text) || !LLVMIsConstantString(text))
        return "";
    const char *characters = LLVMGetAsString(text, &length);
    return copy_text(characters, length);
}

/* The digits that follow a name which the function also has, or null. */
static const char *suffix_of(const char *name, const struct table *names)
{
    for (size_t length = strlen(name);
         length > 1 && name[length - 1] >= '0' && name[length - 1] <= '9';)
        if (table_find(names, name, --length) && name[length] != '0')
            return name + length;
    return NULL;
}

void restore_names(LLVMValueRef function)
{
    struct table names = {0}, takers = {0};
    value_list named = {0};
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        APPEND(named, LLVMGetParam(function, i));
    EACH_BLOCK (block, function) {
        APPEND(named, LLVMBasicBlockAsValue(block));
        EACH_INSTRUCTION (each, block)
            if (*symbol_name(each))
                APPEND(named, each);
    }
    EACH (each, named)
        table_add(&names, symbol_name(*each), strlen(symbol_name(*each)), *each);
    /* clang uses each number once. If two names end in one, the user's is `x1` and stays so. */
    EACH (each, named) {
        const char *suffix = suffix_of(symbol_name(*each), &names);
        if (suffix)
            table_add(&takers, suffix, strlen(suffix),
                      table_find(&takers, suffix, strlen(suffix)) ? function : *each);
    }
    EACH (each, named) {
        const char *name = symbol_name(*each), *suffix = suffix_of(name, &names);
        if (!suffix || table_find(&takers, suffix, strlen(suffix)) != *each)
            continue;
        name = format("%.*s.%s", (int)(suffix - name), name, suffix);
        LLVMSetValueName2(*each, name, strlen(name));
    }
}

const char *source_name(LLVMValueRef value)
{
    const char *name = copy_text(symbol_name(value), strcspn(symbol_name(value), "."));
    return starts_with(name, "rootball_") || is_one_of(name, "vla agg ref tmp retval") ? "" : name;
}
