/* What a call means for the code that makes it: a callee, a data routine whose line the runtime
 * wants to know, or something that a device cannot do. */
#include "compiler/analysis/members.h"
#include "compiler/analysis/walk.h"

#include <string.h>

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
    "_Bit_reference"

#define GROWING_METHODS                                                                            \
    "push_back emplace_back resize reserve insert emplace assign append replace operator+= "       \
    "operator= shrink_to_fit"

static bool is_final(CXCursor declaration)
{
    cursor_list children = children_of(declaration);
    EACH (child, children)
        if (child->kind == CXCursor_CXXFinalAttr)
            return true;
    return false;
}

static bool is_part(CXCursor object)
{
    return object.kind == CXCursor_MemberRefExpr || object.kind == CXCursor_ArraySubscriptExpr ||
           (object.kind == CXCursor_CallExpr &&
            is_one_of(name_of(object), "operator[] at front back"));
}

/* Whether the object lies in a variable that the device itself made. */
static bool is_local(const struct walk *walk, CXCursor object)
{
    cursor_list parts;
    object = unwrapped(object);
    while (is_part(object) && (parts = children_of(object)).count)
        object = unwrapped(parts.items[0]);
    CXCursor variable = clang_getCursorReferenced(object);
    return object.kind == CXCursor_DeclRefExpr && type_of(variable).form >= FORM_ARRAY &&
           !is_reference(clang_getCursorType(variable)) &&
           clang_Cursor_hasVarDeclGlobalStorage(variable) != 1 &&
           (!walk->construct ||
            span_holds(walk->program->source, walk->construct->statement, offset_of(variable)));
}

static void refuse_container(const struct walk *walk, CXCursor use, const char *class)
{
    add_obstacle(walk, use,
                 format("device code uses std::%s, which cannot be moved to the device\n"
                        "  fix: keep that data in a std::vector, a std::array or a plain array",
                        equal(class, "_Bit_reference") ? "vector<bool>" : class));
}

static void refuse_count(const struct walk *walk, CXCursor use)
{
    add_obstacle(walk, use,
                 "device code needs the count of a std::shared_ptr, which stays on the host\n"
                 "  fix: pass it by reference, or use the pointer from its get()");
}

void note_range_loop(const struct walk *walk, CXCursor loop)
{
    static const char *const calls[] = {"begin",      "end",        "operator*",
                                        "operator++", "operator!=", "operator=="};
    for (size_t at = 0; at < COUNT_OF(calls); at++)
        add_once(&code_of(walk)->hidden_names, calls[at]);
    cursor_list parts = children_of(loop); /* they end with the range and the body */
    CXCursor range = parts.count >= 2 ? parts.items[parts.count - 2] : loop;
    const char *class = standard_name(type_of(range));
    if (*class && is_one_of(class, UNSUPPORTED_CONTAINERS) && !is_local(walk, range))
        refuse_container(walk, range, class);
}

static bool is_resizable(CXCursor field)
{
    const char *class = standard_name(innermost(type_of(field)));
    return *class && is_one_of(class, "vector basic_string");
}

static void refuse_assignment(const struct walk *walk, CXCursor call, const char *what)
{
    add_obstacle(walk, call,
                 format("device code %s, which may change its size, but the host's cannot there\n"
                        "  fix: copy the elements, as with std::copy",
                        what));
}

static void refuse_growth(const struct walk *walk, CXCursor call, const char *class,
                          const char *function)
{
    add_obstacle(walk, call,
                 format("device code calls std::%s, but the host's %s cannot grow there\n"
                        "  fix: give it its size on the host, before it goes to the device",
                        function, class));
}

/* What the compiler writes has no line of its own, so the call answers for it. */
static void check_assignment(const struct walk *walk, CXCursor call, CXCursor callee)
{
    CXCursor target = clang_Cursor_getArgument(call, 0);
    if (clang_CXXMethod_isDefaulted(callee) && !is_in_std(callee) &&
        !clang_CXXMethod_isDefaulted(walk->function->cursor) &&
        has_member(type_of(target), is_resizable) && !is_local(walk, target))
        refuse_assignment(walk, call, "assigns to an object that holds a std::vector or a string");
}

static void check_inserter(const struct walk *walk, CXCursor call, CXCursor callee)
{
    if (is_in_std(callee) && !is_local(walk, clang_Cursor_getArgument(call, 0)))
        refuse_growth(walk, call, "container", name_of(callee));
}

static void check_constructor(const struct walk *walk, CXCursor call, CXCursor constructor)
{
    CXCursor original = clang_Cursor_getArgument(call, 0);
    if (clang_CXXConstructor_isCopyConstructor(constructor) &&
        equal(standard_name(type_of(call)), "shared_ptr") && !is_local(walk, original))
        refuse_count(walk, call);
}

/* The device's copy of a container lies in memory that the device's allocator does not own. */
static void check_method(const struct walk *walk, CXCursor call, CXCursor method)
{
    CXCursor owner = clang_getCursorSemanticParent(method);
    const char *class = name_of(owner), *name = name_of(method);
    const char *shown = equal(class, "basic_string") ? "string" : class;
    cursor_list parts = children_of(call);
    if (!is_in_std(owner) || (parts.count && is_local(walk, parts.items[0])))
        return;
    if (equal(class, "basic_ostream"))
        add_obstacle(walk, call,
                     "device code writes to a stream, which only the host has\n  fix: use printf");
    else if (is_one_of(class, UNSUPPORTED_CONTAINERS))
        refuse_container(walk, call, class);
    else if (is_one_of(class, "__shared_ptr __weak_ptr weak_ptr") &&
             is_one_of(name, "use_count unique expired lock"))
        refuse_count(walk, call);
    else if (equal(class, "vector") && equal(name, "capacity"))
        add_obstacle(walk, call,
                     "device code asks for a vector's capacity, but only its elements move\n"
                     "  fix: use size(), or keep the capacity in a variable");
    else if (!is_one_of(class, "vector basic_string") || !is_one_of(name, GROWING_METHODS))
        return;
    else if (!equal(name, "operator="))
        refuse_growth(walk, call, shown, format("%s::%s", shown, name));
    /* Sorting and swapping move only into what they have emptied. */
    else if (!clang_CXXMethod_isDefaulted(walk->function->cursor) ||
             !clang_CXXMethod_isMoveAssignmentOperator(method))
        refuse_assignment(walk, call, format("calls std::%s::operator=", shown));
}

static void note_runtime_call(const struct walk *walk, CXCursor call, CXCursor parent)
{
    const struct source *source = walk->program->source;
    struct span span = span_of(source, call);
    if (!token_in(source, span.first + token_is(source, span.first, "::"), RUNTIME_DATA_ROUTINES))
        return;
    const char *name = name_of(call);
    if (clang_Cursor_getNumArguments(call) > 0 &&
        (strstr(name, "copyin") || strstr(name, "create") || strstr(name, "_attach") ||
         strstr(name, "_map_data")))
        note_named_data(walk->program, clang_Cursor_getArgument(call, 0));
    bool ends_statement_expression =
        token_is(source, span.end + 1, "}") && token_is(source, span.end + 2, ")");
    bool is_discarded = clang_isStatement(parent.kind) && parent.kind != CXCursor_ReturnStmt &&
                        token_is(source, span.end, ";") && !ends_statement_expression;
    APPEND(walk->program->sightings.runtime_calls, (struct runtime_call){span, is_discarded});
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
        if (equal(name_of(callee), "operator="))
            check_assignment(walk, call, callee);
        if (is_one_of(name_of(callee), "back_inserter front_inserter inserter"))
            check_inserter(walk, call, callee);
        if (clang_Cursor_isDynamicCall(call) && !is_final(callee) &&
            !is_final(clang_getCursorSemanticParent(callee)) && !is_in_std(callee))
            APPEND(code_of(walk)->virtual_calls, call);
        if (callee.kind == CXCursor_Constructor) {
            APPEND(code_of(walk)->made, call);
            check_constructor(walk, call, callee);
        }
        return;
    }
    cursor_list parts = children_of(call);
    if (parts.count && type_of(parts.items[0]).form == FORM_SCALAR)
        code_of(walk)->calls_indirectly = true;
    if (walk->program->is_cxx)
        add_once(&code_of(walk)->dependent_names, "operator()");
}
