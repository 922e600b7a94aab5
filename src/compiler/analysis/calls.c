/* What a call means for the code that makes it: a callee, a data routine whose line the runtime
 * wants to know, or something that a device cannot do. */
#include "compiler/analysis/walk.h"

#define RUNTIME_DATA_ROUTINES                                                                      \
    "acc_copyin acc_pcopyin acc_present_or_copyin acc_create acc_pcreate acc_present_or_create "   \
    "acc_copyout acc_copyout_finalize acc_delete acc_delete_finalize acc_update_device "           \
    "acc_update_self acc_copyin_async acc_create_async acc_copyout_async acc_delete_async "        \
    "acc_copyout_finalize_async acc_delete_finalize_async acc_update_device_async "                \
    "acc_update_self_async acc_attach acc_attach_async acc_detach acc_detach_async "               \
    "acc_detach_finalize acc_detach_finalize_async acc_map_data acc_unmap_data acc_deviceptr "     \
    "acc_memcpy_to_device acc_memcpy_from_device acc_memcpy_device acc_memcpy_to_device_async "    \
    "acc_memcpy_from_device_async acc_memcpy_device_async"

#define UNSUPPORTED_CONTAINERS                                                                     \
    "map multimap set multiset unordered_map unordered_multimap unordered_set "                    \
    "unordered_multiset list forward_list deque queue stack priority_queue function any "          \
    "_Bit_reference basic_ostream"

/* Those that neither allocate nor lie in the host's library. */
#define STRING_METHODS                                                                             \
    "size length empty data c_str operator[] at front back begin end cbegin cend rbegin rend"

static bool is_final(CXCursor declaration)
{
    cursor_list children = children_of(declaration);
    EACH (child, children)
        if (child->kind == CXCursor_CXXFinalAttr)
            return true;
    return false;
}

/* A pointer that device code set itself holds the device's address of the function. */
static bool is_host_function_pointer(const struct walk *walk, CXCursor pointer)
{
    struct type type = type_of(pointer);
    if (type.form != FORM_SCALAR)
        return false;
    if (pointer.kind == CXCursor_FieldDecl || clang_Cursor_hasVarDeclGlobalStorage(pointer) == 1)
        return true;
    return is_variable(pointer) && walk->construct &&
           !span_holds(walk->program->source, walk->construct->statement, offset_of(pointer));
}

static void check_method(const struct walk *walk, CXCursor call, CXCursor method)
{
    CXCursor owner = clang_getCursorSemanticParent(method);
    const char *class = name_of(owner), *name = name_of(method);
    if (clang_Cursor_isDynamicCall(call) && !is_final(method) && !is_final(owner)) {
        add_obstacle(
            walk, call,
            format("device code makes a virtual call to '%s'\n  fix: make the method or its "
                   "class final, call it as %s::%s, or switch on a tag member",
                   name, class, name));
    } else if (is_one_of(class, UNSUPPORTED_CONTAINERS) && is_in_std(owner)) {
        add_obstacle(walk, call,
                     format("device code uses std::%s, which cannot be moved to the device\n"
                            "  fix: keep that data in a std::vector, a std::array or a plain array",
                            equal(class, "_Bit_reference") ? "vector<bool>" : class));
    } else if (equal(class, "basic_string") && is_in_std(owner) &&
               method.kind == CXCursor_CXXMethod && !is_one_of(name, STRING_METHODS)) {
        add_obstacle(walk, call,
                     format("device code calls std::string::%s, which the GPU's library lacks\n"
                            "  fix: use size(), [] and iterators, or do it on the host",
                            name));
    } else if (equal(class, "vector") && is_in_std(owner) &&
               is_one_of(name, "push_back emplace_back resize reserve insert emplace assign")) {
        add_obstacle(walk, call,
                     format("device code calls std::vector::%s, but a vector cannot grow there\n"
                            "  fix: give it its size on the host, before it goes to the device",
                            name));
    }
}

static void check_construction(const struct walk *walk, CXCursor call)
{
    const char *class = standard_name(type_of(call));
    if (is_one_of(class, "vector basic_string"))
        add_obstacle(walk, call,
                     format("device code makes a std::%s, which needs new\n"
                            "  fix: take a reference, " ALLOCATION_REMEDY,
                            equal(class, "vector") ? class : "string"));
}

/* One that holds only plain data is never without a value. */
static bool holds_plain_data(struct type variant)
{
    for (int at = 0; at < clang_Type_getNumTemplateArguments(variant.self); at++)
        if (!clang_isPODType(clang_Type_getTemplateArgumentAsType(variant.self, (unsigned)at)))
            return false;
    return true;
}

/* The headers define these exceptions inline, and GCC's offload compiler crashes on them. */
static void check_throwing_access(const struct walk *walk, CXCursor call, CXCursor callee)
{
    const char *name = name_of(callee);
    if (!is_one_of(name, "get visit value") || !is_in_std(callee))
        return;
    int count = clang_Cursor_getNumArguments(call);
    struct type last = count > 0 ? type_of(clang_Cursor_getArgument(call, (unsigned)count - 1))
                                 : type_of(clang_getCursorSemanticParent(callee));
    if (equal(standard_name(last), "optional") ||
        (equal(standard_name(last), "variant") && (equal(name, "get") || !holds_plain_data(last))))
        add_obstacle(walk, call,
                     format("device code calls '%s', which throws an exception that the device "
                            "lacks\n  fix: use %s",
                            name, equal(name, "value") ? "* or value_or" : "std::get_if"));
}

/* The library's templates reach the GPU by inlining, which these defeat: they call themselves. */
static void check_recursive_algorithm(const struct walk *walk, CXCursor call, CXCursor callee)
{
    const char *name = name_of(callee);
    if (is_one_of(name, "sort stable_sort stable_partition inplace_merge") && is_in_std(callee))
        add_gpu_obstacle(
            walk, call,
            format("device code calls std::%s, which GCC cannot compile for a GPU\n"
                   "  fix: write a loop, or sort with std::partial_sort(first, last, last)",
                   name));
}

/* What `(*table[i])(x)` takes its function from. */
static CXCursor pointer_called(CXCursor call)
{
    CXCursor callee = call;
    do {
        cursor_list children = children_of(callee);
        if (!children.count)
            return clang_getNullCursor();
        callee = unwrapped(children.items[0]);
    } while (callee.kind == CXCursor_UnaryOperator || callee.kind == CXCursor_ArraySubscriptExpr);
    return clang_getCursorReferenced(callee);
}

static void note_runtime_call(const struct walk *walk, CXCursor call, CXCursor parent)
{
    const struct source *source = walk->program->source;
    struct span span = span_of(source, call);
    if (!token_in(source, span.first + token_is(source, span.first, "::"), RUNTIME_DATA_ROUTINES))
        return;
    bool ends_statement_expression =
        token_is(source, span.end + 1, "}") && token_is(source, span.end + 2, ")");
    bool is_discarded = clang_isStatement(parent.kind) && parent.kind != CXCursor_ReturnStmt &&
                        token_is(source, span.end, ";") && !ends_statement_expression;
    APPEND(walk->program->runtime_calls, (struct runtime_call){span, is_discarded});
}

static void note_swap(const struct walk *walk, CXCursor call, CXCursor callee)
{
    CXCursor last =
        clang_Cursor_getArgument(call, (unsigned)clang_Cursor_getNumArguments(call) - 1);
    if (is_in_std(callee) && type_of(last).form == FORM_RECORD)
        APPEND(walk->program->swaps, last);
}

void note_call(const struct walk *walk, CXCursor call, CXCursor parent)
{
    CXCursor callee = clang_getCursorReferenced(call);
    if (!walk->is_instance && !walk->construct)
        note_runtime_call(walk, call, parent);
    if (is_function(callee)) {
        APPEND(code_of(walk)->callees, function_for(walk->program, callee));
        if (callee.kind == CXCursor_CXXMethod || callee.kind == CXCursor_ConversionFunction)
            check_method(walk, call, callee);
        if (callee.kind == CXCursor_Constructor)
            APPEND(code_of(walk)->made, call);
        if (callee.kind == CXCursor_Constructor && !clang_CXXConstructor_isMoveConstructor(callee))
            check_construction(walk, call);
        if (walk->program->is_cxx && !walk->construct && equal(name_of(callee), "swap"))
            note_swap(walk, call, callee);
        if (walk->program->is_cxx) {
            check_throwing_access(walk, call, callee);
            check_recursive_algorithm(walk, call, callee);
        }
        return;
    }
    CXCursor pointer = pointer_called(call);
    if (clang_isDeclaration(pointer.kind) && is_host_function_pointer(walk, pointer))
        add_obstacle(
            walk, call,
            format("device code calls through '%s', which holds a host function's address\n"
                   "  fix: call the function by name, or switch on an enum%s",
                   name_of(pointer), walk->program->is_cxx ? ", or pass a lambda" : ""));
    else if (walk->program->is_cxx)
        add_once(&code_of(walk)->dependent_names, "operator()");
}
