/* Gives each class a member function that lists its members, and one whose result lists their
 * types. From inside the class, private members and a template's arguments need no special care,
 * and a declared bound means what it says. Neither addition changes the class's layout. */
#include "compiler/analysis/casts.h"
#include "compiler/analysis/classes.h"
#include "compiler/analysis/declarations.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/numbers.h"
#include "compiler/lower/embedded.h"
#include "compiler/shapes/cxx.h"

#include <string.h>

/* Standard classes whose members are plain pointers and values. */
#define LIBRARY_CLASSES                                                                            \
    "array pair span valarray __shared_ptr reference_wrapper __normal_iterator reverse_iterator "  \
    "basic_string_view initializer_list move_iterator _Bind ref_view subrange "                    \
    "transform_view reverse_view take_view drop_view filter_view join_view elements_view "         \
    "owning_view __box"

/* Those that keep vectors in a class of their own, param_type. */
#define TABLE_DISTRIBUTIONS                                                                        \
    "discrete_distribution piecewise_constant_distribution piecewise_linear_distribution"

/* Standard classes with slots of their own, which only a unit that has the class can compile. */
static const struct {
    const char *name, *slots;
} containers[] = {{"vector", cxx_vector},         {"basic_string", cxx_string},
                  {"unique_ptr", cxx_unique_ptr}, {"tuple", cxx_tuple},
                  {"optional", cxx_optional},     {"variant", cxx_variant}};

const char *site_class(const struct program *program, const char *name, const char *text,
                       size_t offset)
{
    const struct source_line *line = line_at(program->source, offset);
    return format("struct %s { static constexpr const char *text() { return %s; } "
                  "static constexpr const char *file() { return %s; } "
                  "static constexpr int line() { return %u; }",
                  name, quoted(text), quoted(line->file->name), line->number);
}

static const char *visit_declared(struct program *program, CXCursor field, const char *where)
{
    const struct operand *bounds = &declaration_of(program, field)->bounds;
    LIST(struct level) levels = {0};
    const char *object = name_of(field);
    struct type type = type_of(field);
    EACH (range, bounds->ranges) {
        const char *element = format("%s[0]", object);
        type = element_of(type);
        APPEND(levels,
               (struct level){
                   .first =
                       span_is_empty(range->first) ? "0" : span_text(program->source, range->first),
                   .count = span_text(program->source, range->count),
                   .size = is_void(type) ? "1" : format("sizeof(%s)", element),
                   .shape = shape_expression(program, type, element),
                   .is_const = type.is_const ? "1" : "0",
                   .is_pointer =
                       format("::rootball_cxx::either<__typeof__(%s)>::is_pointer", object)});
        object = element;
    }
    return declared_visits(program, field, where, levels.items, levels.count);
}

static const char *visit_field(struct program *program, CXCursor field, bool is_library)
{
    const struct declaration *declaration = declaration_of(program, field);
    enum treatment treatment = declaration ? declaration->treatment : TREAT_INFER;
    const char *name = name_of(field), *text = is_library ? "*o" : format("o->%s", name);
    const char *where =
        format("((const char *)this + __builtin_offsetof(__typeof__(*this), %s))", name);
    if (treatment == TREAT_ALIAS)
        return visit_statement(program, (struct visit){.text = text,
                                                       .kind = "ROOTBALL_ACC_KIND_ALIAS",
                                                       .size = "1",
                                                       .where = where,
                                                       .offset = offset_of(field)});
    if (treatment == TREAT_FOLLOW && declaration->bounds.ranges.count)
        return as_input(declaration, visit_declared(program, field, where));

    const char *used =
        is_library || treatment == TREAT_FOLLOW ? "1" : usage_test(program, member_key(field));
    const char *call =
        treatment == TREAT_EXCLUDE || treatment == TREAT_DEVICEPTR ||
                (treatment == TREAT_INFER && is_rebased_by_hand(program, member_key(field)))
            ? format("excluded<rootball_s_, decltype(%s)>(rootball_w_, %s)", name, where)
            : format("member<rootball_s_, decltype(%s)>(rootball_w_, %s, %s)", name, where, used);
    const char *is_one = is_library ? "0" : one_object_test(program, field);
    call = format("::rootball_cxx::%s", call);
    if (!equal(is_one, "0"))
        call = format("(%s && %s ? ::rootball_cxx::one_object<rootball_s_, "
                      "decltype(%s)>(rootball_w_, %s) : %s)",
                      used, is_one, name, where, call);
    /* A union's slot may hold something else, so it is only visited when it must be. */
    bool in_union = clang_getCursorSemanticParent(field).kind == CXCursor_UnionDecl;
    const char *visits = format("{ %s }; if (%s && !%s) return 0; }\n",
                                site_class(program, "rootball_s_", text, offset_of(field)),
                                in_union ? used : "1", call);
    if (!is_library && treatment == TREAT_INFER && type_of(field).form == FORM_ARRAY)
        visits =
            format("%s%s", visits,
                   visit_spare_room(
                       program, field, "(const char *)this",
                       (struct visit){.text = text,
                                      .size = format("sizeof(%s[0])", name),
                                      .where = where,
                                      .shape = shape_expression(program, element_of(type_of(field)),
                                                                format("%s[0]", name)),
                                      .offset = offset_of(field)}));
    return as_input(
        declaration,
        is_library || treatment != TREAT_INFER
            ? visits
            : with_hints(hints_of(program, field, embedding_hint(program, field)), visits));
}

static const char *visit_integer(struct program *program, CXCursor field, const char *test)
{
    const char *visit = format(
        "{ %s }; if (!::rootball_cxx::member<rootball_s_, ::rootball_cxx::" INTEGER_TARGET
        " *>(rootball_w_, (const char *)this + __builtin_offsetof(__typeof__(*this), %s), true)) "
        "return 0; }\n",
        site_class(program, "rootball_s_", format("o->%s", name_of(field)), offset_of(field)),
        name_of(field));
    return format("if (%s) %s", test, with_hints(hints_of(program, field, 0), visit));
}

/* As a slot that is not followed, a library's length goes along with a pointer that the host swaps.
 */
static const char *visit_length(struct program *program, CXCursor field)
{
    return format(
        "if (sizeof(%s) == sizeof(void *)) { %s }; if (!::rootball_cxx::excluded<rootball_s_, void "
        "*>(rootball_w_, &%s)) return 0; }\n",
        name_of(field), site_class(program, "rootball_s_", "*o", offset_of(field)), name_of(field));
}

/* ---- Classes ---- */

/* A member template is compiled only if a directive needs it, but not every class may have one. */
static bool can_have_templates(CXCursor record)
{
    for (CXCursor scope = record; clang_isDeclaration(scope.kind);
         scope = clang_getCursorLexicalParent(scope))
        if (is_function(scope) || scope.kind == CXCursor_LinkageSpec)
            return false;
    return true;
}

static bool may_hold_pointers(CXCursor field)
{
    return !clang_Cursor_isBitField(field) &&
           (is_reference(clang_getCursorType(field)) || is_flexible(type_of(field)) ||
            innermost(type_of(field)).form != FORM_SCALAR);
}

/* clang 14 refuses such methods in a struct that only a typedef names. That name serves as its tag,
 * and the program's symbols stay the same. */
static void give_tag(struct program *program, CXCursor record)
{
    const struct source *source = program->source;
    const char *name = record_key(record);
    size_t at = span_of(source, record).first;
    if (!*name || token_is(source, token_at(source, offset_of(record)), name))
        return;
    for (; !token_in(source, at, "{ :"); at++)
        at = closing_bracket(source, at) ? closing_bracket(source, at) : at;
    insert_before(&program->edits, at, format(" %s ", name));
}

static void extend_class(struct program *program, CXCursor record, bool is_library)
{
    struct text types = {0}, body = {0};
    cursor_list fields = fields_of(record);
    const char *bases = is_library ? NULL : bases_type(program, record);
    if (bases) {
        text_add(&types, ", %s", bases);
        text_add(&body, "if (!::rootball_cxx::base<%s>(rootball_w_, this)) return 0;\n", bases);
    }
    EACH (field, fields) {
        const char *test =
            is_library || declaration_of(program, *field) || clang_Cursor_isBitField(*field)
                ? "0"
                : pointer_in_integer_test(program, *field);
        if (!equal(test, "0")) {
            text_add(&types, ", void *");
            text_add(&body, "%s", visit_integer(program, *field, test));
            continue;
        }
        if (is_library && is_one_of(name_of(*field), "_M_size _M_len _M_extent"))
            text_add(&body, "%s", visit_length(program, *field));
        if (!may_hold_pointers(*field))
            continue;
        text_add(&types, ", decltype(%s)", name_of(*field));
        text_add(&body, "%s", visit_field(program, *field, is_library));
    }
    size_t brace = span_of(program->source, record).end - 1;
    if (!token_is(program->source, brace, "}"))
        return;
    insert_before(&program->edits, brace, enrolments(program, record));
    if (!types.length && clang_isPODType(clang_getCursorType(record)))
        return;
    if (is_for_clang(program->source))
        give_tag(program, record);
    if (has_virtual_base(program, record))
        insert_before(&program->edits, brace, "public: typedef void rootball_has_vtable_;\n");
    const char *derived = derived_parameter(program, record);
    if (derived)
        insert_before(&program->edits, brace,
                      format("public: typedef %s rootball_derived_;\n", derived));
    bool as_template = can_have_templates(record);
    insert_before(
        &program->edits, brace,
        format(
            "public: auto rootball_holds_() const -> ::rootball_cxx::holds<%s%s> { return {}; }\n"
            "%sint rootball_list_(::rootball_walk *rootball_w_, %s) const {\n%sreturn 1; }\n",
            is_library ? "true" : "false", text_string(&types),
            as_template ? "template <class rootball_unit_type_> " : "",
            as_template ? "rootball_unit_type_" : "::rootball_cxx::unit", text_string(&body)));
}

static bool is_spoken_of(const struct program *program, CXCursor record)
{
    cursor_list fields = fields_of(record);
    EACH (field, fields)
        if (is_used(program, member_key(*field)) || declaration_of(program, *field))
            return true;
    return false;
}

static void add_capture(const struct program *program, const char *name, size_t index,
                        struct text *out)
{
    const char *site = format("capture%zu", index);
    const char *type = format("decltype(((T *)0)->__%s)", name);
    if (equal(name, "this"))
        type = format("typename captured_this<%s>::type", type);
    text_add(out,
             "%s\ntemplate <class T> static holds<false, %s> listing(int);\n"
             "template <class T> static void listing(long);\n"
             "template <class T> static auto visit(rootball_walk *walk, const T *object, int) -> "
             "decltype((holds<false, %s> *)0, 0) { return rootball_cxx::member<%s, %s>(walk, "
             "(const char *)object + "
             "__builtin_offsetof(T, __%s), true); }\n"
             "static int visit(rootball_walk *, const void *, long) { return 1; } };\n",
             site_class(program, site, format("o->%s", name), 0), type, type, site, type, name);
}

static const char *describe_captures(struct program *program)
{
    struct text out = {0}, list = {0};
    add_once(&program->sightings.lambda_captures, "this");
    text_add(&out, "namespace { namespace rootball_cxx {\n");
    for (size_t index = 0; index < program->sightings.lambda_captures.count; index++) {
        add_capture(program, program->sightings.lambda_captures.items[index], index, &out);
        text_add(&list, ", capture%zu", index);
    }
    return format("%stypedef holds<false%s> captures;\n} }\n", out.data, list.data);
}

const char *write_cxx_shapes(struct program *program)
{
    struct text library = {0};
    enrol_static_locals(program);
    EACH (record, program->records) {
        const char *name = name_of(*record);
        if (clang_Cursor_isAnonymousRecordDecl(*record))
            continue;
        if (!is_system_offset(program, offset_of(*record))) {
            extend_class(program, *record, false);
        } else if (!is_in_std(*record)) {
            if (is_spoken_of(program, *record))
                extend_class(program, *record, false);
        } else if (record->kind == CXCursor_ClassTemplate || is_one_of(name, "_Bind __box")) {
            for (size_t at = 0; at < COUNT_OF(containers); at++)
                if (equal(name, containers[at].name) &&
                    !strstr(text_string(&library), containers[at].slots))
                    text_add(&library, "%s", containers[at].slots);
            if (is_one_of(name, LIBRARY_CLASSES " " TABLE_DISTRIBUTIONS))
                extend_class(program, *record, true);
            cursor_list parts =
                is_one_of(name, TABLE_DISTRIBUTIONS) ? children_of(*record) : (cursor_list){0};
            EACH (part, parts)
                if (is_record(*part) && clang_isCursorDefinition(*part))
                    extend_class(program, *part, true);
        }
    }
    struct text out = {0};
    text_add(&out, "%s", describe_captures(program));
    text_add(&out,
             "namespace { namespace rootball_cxx { inline bool calls_virtuals() { return %s; }\n"
             "inline bool has_casts() { return %s; }\n"
             "constexpr bool has_descriptions = %d; } }\n",
             usage_test(program, VIRTUAL_CALLS), usage_test(program, CASTS),
             program->generated->describes_closures);
    text_add(&out, "%s%snamespace { namespace rootball_cxx {\n%s} }\n%s%s", cxx_classes, cxx_shapes,
             slots_of_bases(program->source), text_string(&library), cxx_casts);
    return out.data;
}
