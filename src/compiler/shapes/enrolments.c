/* What a C++ unit tells the whole program as it starts, since no pointer's type leads there:
 * classes that others only declare, derived classes, the targets of casts, and statics. Each
 * is *enrolled* by a constructor function, which naming an instance of its template brings about.
 */
#include "compiler/analysis/casts.h"
#include "compiler/analysis/classes.h"
#include "compiler/analysis/constants.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/members.h"
#include "compiler/lower/embedded.h"
#include "compiler/shapes/cxx.h"

/* ---- From inside the class ---- */

/* A type with the fields of rootball_acc_cast that only the analysis knows. */
static const char *cast_class(struct program *program, const struct cast *cast, const char *from)
{
    const char *name = format("rootball_cast%zu_", program->generated->shape_count++);
    APPEND(program->generated->declarations,
           format("namespace { struct %s { static const char *from() { return %s; } "
                  "static const char *member() { return %s; } static long shift() { return %ld; } "
                  "static int is_array() { return %d; } }; }\n",
                  name, quoted(from), cast->member ? quoted(cast->member) : "0", cast->shift,
                  reaches_array(cast)));
    return format("::%s", name);
}

/* Arguments for cast_target. The compiler finds a class's bases, and how far in each lies. */
static string_list cast_classes(struct program *program, const struct cast *cast)
{
    string_list types = {0}, sources = cast_sources(cast);
    if (cast->kind <= CAST_SELF && bases_of(definition_of(cast->to)).count)
        APPEND(types, "::rootball_cxx::from_bases");
    else if (cast->kind != CAST_BYTES)
        EACH (source, sources)
            APPEND(types, cast_class(program, cast, *source));
    return types;
}

static bool is_own_to_enrol(const struct cast *cast)
{
    struct type type = cast->to;
    while (type.form == FORM_POINTER)
        type = element_of(type);
    return !class_spelling(type);
}

/* Another unit's kernels may call the methods that this one defines. */
static bool may_be_called_virtually(const struct program *program, CXCursor record)
{
    return may_be_behind_base(record) &&
           (is_used(program, VIRTUAL_CALLS) ||
            (!program->lacks_rtti && has_device_code(program) && has_pointers(type_of(record))));
}

/* A static that a launch may have to copy deeply. Each instance of a template has a variable of its
 * own, at the same place. */
static bool needs_enrolling(const struct program *program, CXCursor declaration)
{
    if (declaration.kind != CXCursor_VarDecl || is_reference(clang_getCursorType(declaration)) ||
        clang_getCursorTLSKind(declaration) != CXTLS_None || is_flexible(type_of(declaration)))
        return false;
    EACH (each, program->variables)
        if ((*each)->is_in_routine && !(*each)->declared &&
            offset_of(clang_getCanonicalCursor((*each)->cursor)) == offset_of(declaration) &&
            innermost((*each)->type).form != FORM_SCALAR &&
            !is_static_constant(program->source, (*each)->cursor))
            return true;
    return false;
}

/* The unit's end can name neither a private one nor a template's. */
static void enrol_static_members(struct program *program, CXCursor record, string_list *kinds)
{
    cursor_list parts = children_of(record);
    EACH (part, parts) {
        if (!needs_enrolling(program, *part))
            continue;
        const char *name = name_of(*part);
        const char *site = format("rootball_site%zu_", program->generated->shape_count++);
        APPEND(program->generated->declarations,
               format("namespace { %s }; }\n", site_class(program, site, name, offset_of(*part))));
        APPEND(*kinds, format("static_member<decltype(%s), &%s, ::%s>", name, name, site));
    }
}

/* A cast to one of a template's many instances is best left to the
 * unit's end, which can name just that one. */
const char *enrolments(struct program *program, CXCursor record)
{
    string_list kinds = {0};
    if (may_be_called_virtually(program, record))
        APPEND(kinds, "derived_class<decltype(this)>");
    enrol_static_members(program, record, &kinds);
    EACH (cast, program->casts) {
        if (offset_of(definition_of(cast->to)) != offset_of(record) || !is_own_to_enrol(cast))
            continue;
        string_list types = cast_classes(program, cast);
        EACH (type, types)
            add_once(&kinds, format("cast_target<decltype(this), %s>", *type));
    }
    struct text list = {0};
    EACH (kind, kinds)
        text_add(&list, ", ::rootball_cxx::enrols<&::rootball_cxx::%s::enrol>", *kind);
    return kinds.count ? format("public: auto rootball_enrols_() const -> "
                                "::rootball_cxx::holds<false%s> { return {}; }\n",
                                list.data)
                       : "";
}

/* ---- From inside a function ---- */

/* The address of a constructor function makes its instance as well as `enrols` does. */
static void enrol_static_local(struct program *program, CXCursor statement, CXCursor variable)
{
    const char *name = name_of(variable);
    insert_after(
        &program->edits, span_of(program->source, statement).end - 1,
        format("{ %s static const volatile void *address() { return __builtin_addressof(%s); } };\n"
               "(void)&::rootball_cxx::static_local<decltype(%s), rootball_s_>::enrol; }\n",
               site_class(program, "rootball_s_", name, offset_of(variable)), name, name));
}

void enrol_static_locals(struct program *program)
{
    EACH (each, program->functions) {
        if ((*each)->is_system || !(*each)->code.statics.count)
            continue;
        EACH (statement, (*each)->statements) {
            cursor_list parts = children_of(*statement);
            EACH (part, parts)
                if (clang_Cursor_getStorageClass(*part) == CX_SC_Static &&
                    needs_enrolling(program, *part))
                    enrol_static_local(program, *statement, *part);
        }
    }
}

/* ---- From the unit's end ---- */

static bool defines_type_info(const struct program *program)
{
    EACH (record, program->records)
        if (equal(name_of(*record), "type_info") && is_in_std(*record))
            return true;
    return false;
}

/* A function may hide a class's name, but a typedef's name takes no such word. */
static const char *class_key(const struct source *source, struct type type)
{
    CXCursor record = definition_of(type);
    if (!token_is(source, token_at(source, offset_of(record)), name_of(record)))
        return "";
    return record.kind == CXCursor_UnionDecl ? "union" : "struct";
}

static const char *full_name(const struct source *source, struct type type)
{
    if (type.form == FORM_POINTER)
        return format("%s *", full_name(source, element_of(type)));
    if (type.form != FORM_RECORD)
        return class_spelling(type);
    return format("%s ::%s", class_key(source, type), class_spelling(type));
}

/* An explicit instantiation may name a private class. */
static void enrol_cast_targets(struct program *program, struct text *out)
{
    string_list lines = {0};
    EACH (cast, program->casts) {
        string_list types = is_own_to_enrol(cast) ? (string_list){0} : cast_classes(program, cast);
        EACH (type, types)
            add_once(&lines, format("template struct rootball_cxx::cast_target<%s *, %s>;\n",
                                    full_name(program->source, cast->to), *type));
    }
    EACH (line, lines)
        text_add(out, "%s", *line);
}

const char *write_cxx_types(struct program *program, string_list *rows)
{
    struct text out = {0};
    type_list classes = classes_with_used_members(program);
    EACH (type, classes) {
        if (!class_spelling(*type))
            continue;
        text_add(&out, "template struct rootball_cxx::exported<%zu, %s>;\n", rows->count,
                 full_name(program->source, *type));
        APPEND(*rows, format("type_in(::rootball_cxx::row<%zu>())", rows->count));
    }
    enrol_cast_targets(program, &out);
    if (program->lacks_rtti)
        return format(
            "%stemplate <class This> void rootball_cxx::derived_class<This>::enrol() {}\n",
            text_string(&out));
    /* typeid wants this class to be complete. */
    if (!defines_type_info(program))
        text_add(&out, "namespace std { class type_info { public: virtual ~type_info(); "
                       "protected: const char *__name; }; }\n");
    return format("%s%s", text_string(&out), cxx_derived);
}
