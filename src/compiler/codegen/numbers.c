/* A word that may be a pointer or a number, as in a union, is translated if it equals an address:
 * nothing tells which it is. So device code that reads it as a number translates it back, and code
 * that makes a pointer of a number translates it again:
 *
 *     slot->as.id          is    host_address(slot->as.id)
 *     (struct node *)id    is    (struct node *)device_address(id)
 *
 * lower/device/numbers.c has annotated the members that are such numbers, and added the functions
 * of lower/prelude/c_numbers.inc. */
#include "compiler/codegen/codegen.h"
#include "compiler/codegen/record.h"

enum { WORD = 8, LINE = 64 };

struct rewriter {
    LLVMModuleRef module;
    struct table
        left; /* loads that keep the device's address, as a pointer is made of it at once */
};

static LLVMValueRef helper(const struct rewriter *rewriter, const char *name)
{
    return LLVMGetNamedFunction(rewriter->module, name);
}

/* With the place, and how far that lies in its word. */
static LLVMValueRef call_on_word(const struct rewriter *rewriter, const char *name,
                                 LLVMValueRef place, LLVMValueRef before, unsigned alignment)
{
    LLVMBuilderRef builder = builder_before(before);
    LLVMValueRef offset = LLVMConstNull(LLVMInt64Type());
    if (alignment < WORD)
        offset = LLVMBuildAnd(builder, LLVMBuildPtrToInt(builder, place, LLVMInt64Type(), ""),
                              LLVMConstInt(LLVMInt64Type(), WORD - 1, false), "");
    return emit_call(builder, helper(rewriter, name), (LLVMValueRef[]){place, offset});
}

static bool is_arithmetic(LLVMValueRef value)
{
    LLVMOpcode opcode = opcode_of(value);
    return opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMAdd || opcode == LLVMSub;
}

/* Data keeps its place in a line, so a tag in the lowest bits is the same on both sides. */
static bool only_tests_tag(LLVMValueRef load)
{
    value_list users = all_users(load);
    int64_t mask;
    return users.count == 1 && opcode_of(users.items[0]) == LLVMAnd &&
           constant_of(operand(users.items[0], 1), &mask) && (uint64_t)mask < LINE;
}

static bool only_becomes_pointer(LLVMValueRef value)
{
    value_list users = all_users(value);
    int64_t constant;
    return users.count == 1 &&
           (opcode_of(users.items[0]) == LLVMIntToPtr ||
            (is_arithmetic(users.items[0]) && constant_of(operand(users.items[0], 1), &constant) &&
             only_becomes_pointer(users.items[0])));
}

static void rewrite_load(struct rewriter *rewriter, LLVMValueRef load)
{
    LLVMTypeRef type = LLVMTypeOf(load);
    if (only_tests_tag(load) || only_becomes_pointer(load)) {
        table_put(&rewriter->left, load, load);
        return;
    }
    LLVMValueRef word = call_on_word(rewriter, "rootball_read_number_", operand(load, 0), load,
                                     LLVMGetAlignment(load));
    LLVMBuilderRef builder = builder_before(load);
    word = LLVMBuildTruncOrBitCast(builder, word, is_integer(load) ? type : LLVMInt32Type(), "");
    LLVMReplaceAllUsesWith(load, LLVMBuildBitCast(builder, word, type, ""));
    LLVMInstructionEraseFromParent(load);
}

static bool is_plain_load(LLVMValueRef user)
{
    return LLVMIsALoadInst(user) && !LLVMGetVolatile(user) &&
           LLVMGetOrdering(user) == LLVMAtomicOrderingNotAtomic &&
           (is_integer(user) ? bits_of(user) <= 8 * WORD : LLVMTypeOf(user) == LLVMFloatType());
}

static bool stores_word(LLVMValueRef user, LLVMValueRef place)
{
    return LLVMIsAStoreInst(user) && operand(user, 0) != place && bits_of(operand(user, 0)) == 64 &&
           LLVMTypeOf(operand(user, 0)) != LLVMFloatType();
}

/* Before any other use, such as a store to a part of it, the word itself is put right. */
static void rewrite_uses(struct rewriter *rewriter, LLVMValueRef place)
{
    value_list users = users_of(place);
    EACH (user, users) {
        bool is_access =
            LLVMIsALoadInst(*user) || (LLVMIsAStoreInst(*user) && operand(*user, 1) == place);
        if (LLVMIsAGetElementPtrInst(*user))
            rewrite_uses(rewriter, *user);
        else if (is_plain_load(*user))
            rewrite_load(rewriter, *user);
        else if (!stores_word(*user, place) && !LLVMIsAPHINode(*user) &&
                 !starts_with(callee_of(*user), "llvm.ptr.annotation"))
            call_on_word(rewriter, "rootball_restore_number_", place, *user,
                         is_access ? LLVMGetAlignment(*user) : 0);
    }
}

static bool is_device_address(const struct rewriter *rewriter, LLVMValueRef value)
{
    return opcode_of(value) == LLVMPtrToInt || table_get(&rewriter->left, value) ||
           (is_arithmetic(value) && (is_device_address(rewriter, operand(value, 0)) ||
                                     is_device_address(rewriter, operand(value, 1))));
}

static bool is_number_annotation(LLVMValueRef instruction, const char *start)
{
    return starts_with(callee_of(instruction), "llvm.ptr.annotation") &&
           starts_with(string_of(operand(instruction, 1)), start);
}

/* An annotation holds if the module has a variable of its name. */
static void rewrite_numbers(struct rewriter *rewriter, LLVMValueRef function, const char *start)
{
    value_list instructions = all_instructions(function), annotations = {0};
    EACH (instruction, instructions)
        if (is_number_annotation(*instruction, start))
            APPEND(annotations, *instruction);
    EACH (annotation, annotations)
        if (LLVMGetNamedGlobal(rewriter->module, start) ||
            LLVMGetNamedGlobal(rewriter->module, string_of(operand(*annotation, 1))))
            rewrite_uses(rewriter, *annotation);
    EACH (annotation, annotations) {
        LLVMReplaceAllUsesWith(*annotation, operand(*annotation, 0));
        LLVMInstructionEraseFromParent(*annotation);
    }
}

static void rewrite_casts(const struct rewriter *rewriter, LLVMValueRef function)
{
    value_list instructions = all_instructions(function);
    EACH (cast, instructions) {
        LLVMValueRef number = opcode_of(*cast) == LLVMIntToPtr ? operand(*cast, 0) : NULL;
        if (number && bits_of(number) == 8 * WORD && !is_device_address(rewriter, number))
            LLVMSetOperand(*cast, 0,
                           emit_call(builder_before(*cast),
                                     helper(rewriter, "rootball_device_address_"), &number));
    }
}

void keep_numbers_and_pointers_apart(LLVMModuleRef module)
{
    struct rewriter rewriter = {module, {0}};
    if (!LLVMGetNamedGlobal(module, NUMBER_ANNOTATION))
        return;
    value_list functions = all_functions(module);
    EACH (function, functions) {
        rewrite_numbers(&rewriter, *function, NUMBER_ANNOTATION);
        rewrite_casts(&rewriter, *function);
    }
}

void heed_other_units_casts(LLVMModuleRef module)
{
    struct rewriter rewriter = {module, {0}};
    if (!helper(&rewriter, "rootball_read_number_"))
        return;
    value_list functions = all_functions(module);
    EACH (function, functions)
        rewrite_numbers(&rewriter, *function, CAST_ANNOTATION);
}
