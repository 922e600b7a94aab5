/* The visits for each member of a record. There are no kernels to say which members
 * matter and no allocator to say how long they are, so every pointer needs a declaration, except:
 *
 *   const char *                  a string
 *   FILE *, a pointer to a struct that is never defined        a handle, which is kept
 *   a pointer that leads back to its own type                  one object: a list's or tree's link
 *   std::vector, std::array and std::unique_ptr                know their lengths */
#include "compiler/analysis/declarations.h"
#include "compiler/shapes/generator/visitor.h"

#include <string.h>

static void visit_value(struct visitor visitor, const char *value, struct type type);

/* ---- Writing ---- */

static void write_line(const struct visitor *visitor, const char *line)
{
    text_add(visitor->out, "%*s%s\n", 4 * (visitor->depth + 1), "", line);
}

static void write_visit(const struct visitor *visitor, const char *visit)
{
    bool is_input = visitor->declaration && visitor->declaration->is_input;
    write_line(visitor, format(is_input ? "ROOTBALL_INPUT(ROOTBALL_%s);" : "ROOTBALL_%s;", visit));
}

static void refuse(const struct visitor *visitor, const char *problem, const char *fix)
{
    struct program *program = visitor->generator->program;
    report(program->source, SEVERITY_ERROR, offset_of(visitor->field),
           format("'%s' in '%s' %s\n  fix: %s", name_of(visitor->field),
                  type_name(program, visitor->record), problem, fix));
}

static void ask_for_length(const struct visitor *visitor, struct type type)
{
    struct program *program = visitor->generator->program;
    const char *name = name_of(visitor->field), *owner = type_name(program, visitor->record);
    struct text sections = {0}, integers = {0};
    for (struct type level = type_of(visitor->field);
         level.form == FORM_POINTER || level.form == FORM_ARRAY; level = element_of(level))
        text_add(&sections,
                 level.form == FORM_ARRAY && !is_flexible(level) ? "[0:%lld]" : "[0:LENGTH]",
                 clang_getArraySize(level.self));
    cursor_list fields = members_of(visitor->record);
    EACH (field, fields)
        if (type_of(*field).self.kind > CXType_Bool && type_of(*field).self.kind <= CXType_Int128)
            text_add(&integers, " %s", name_of(*field));
    report(program->source, SEVERITY_ERROR, offset_of(visitor->field),
           format("how long is '%s' in '%s'?\n"
                  "  fix: in the struct, write  #pragma rootball shape(%s%s)\n"
                  "       or pass  --declare='shape(%s: %s%s)'\n"
                  "  LENGTH is any expression%s%s%s\n"
                  "  if it is not to be copied, say exclude(%s), deviceptr(%s) or alias(%s)",
                  name, owner, name, text_string(&sections), owner, name, text_string(&sections),
                  is_void(element_of(type)) ? ", in bytes" : "",
                  integers.length ? "; the integer members are:" : "", text_string(&integers), name,
                  name, name));
}

/* A declared bound, in which the names of members stand for the object's own. */
static const char *bound_text(const struct visitor *visitor, struct span bound)
{
    const struct source *source = visitor->generator->program->source;
    struct text text = {0};
    cursor_list records = {0};
    string_list members = {0};
    APPEND(records, visitor->record);
    for (size_t at = 0; at < records.count; at++) {
        cursor_list children = children_of(pattern_of(records.items[at]));
        cursor_list fields = members_of(records.items[at]);
        EACH (field, fields)
            APPEND(members, name_of(*field));
        EACH (child, children) {
            if (child->kind == CXCursor_CXXMethod || child->kind == CXCursor_VarDecl)
                APPEND(members, name_of(*child));
            if (child->kind == CXCursor_CXXBaseSpecifier && type_of(*child).form == FORM_RECORD)
                APPEND(records, definition_of(type_of(*child)));
        }
    }
    for (size_t at = bound.first; at < bound.end; at++) {
        bool is_spaced = at > bound.first && token(source, at - 1)->end != token(source, at)->start;
        bool is_member =
            contains(&members, token_text(source, at)) && !token_in(source, at - 1, ". -> ::");
        text_add(&text, "%s%s%s", is_spaced ? " " : "", is_member ? visitor->owner : "",
                 token_is(source, at, "this") ? "o" : token_text(source, at));
    }
    return text.length ? text.data : "0";
}

struct section {
    const char *first, *count; /* `count` is NULL if nothing is declared for this level */
};

static struct section next_section(struct visitor *visitor)
{
    if (!visitor->declaration || visitor->range >= visitor->declaration->bounds.ranges.count)
        return (struct section){"0", NULL};
    const struct range *range = &visitor->declaration->bounds.ranges.items[visitor->range++];
    return (struct section){bound_text(visitor, range->first), bound_text(visitor, range->count)};
}

static const char *grouped(const char *expression)
{
    return strpbrk(expression + strspn(expression, "-"), " +*/?&|^<") ||
                   (strchr(expression, '-') && !strstr(expression, "->"))
               ? format("(%s)", expression)
               : expression;
}

static void visit_elements(struct visitor visitor, const char *array, struct section section,
                           struct type element)
{
    if (!has_visits(element))
        return;
    const char *index = format("i%.0d", visitor.depth);
    const char *end = equal(section.first, "0") ? format("(ptrdiff_t)%s", grouped(section.count))
                                                : format("(ptrdiff_t)(%s) + (ptrdiff_t)(%s)",
                                                         section.first, section.count);
    write_line(&visitor, format("for (ptrdiff_t %s = %s; %s < %s; %s++) {", index, section.first,
                                index, end, index));
    visitor.depth++;
    visit_value(visitor, format("%s[%s]", array, index), element);
    visitor.depth--;
    write_line(&visitor, "}");
}

/* ---- Pointers ---- */

static bool is_character(struct type type)
{
    return type.self.kind == CXType_Char_S || type.self.kind == CXType_Char_U;
}

static void visit_block(struct visitor visitor, const char *pointer, struct section section,
                        struct type target)
{
    bool from_zero = equal(section.first, "0");
    const char *bounds = from_zero ? section.count : format("%s, %s", section.first, section.count);
    const char *shape = has_own_shape(&visitor, target)
                            ? shape_for(visitor.generator, definition_of(target))
                            : NULL;
    if (shape && from_zero && equal(section.count, "1")) {
        write_visit(&visitor, format("OBJECT(%s, %s)", pointer, shape));
        return;
    }
    if (is_void(target) && !from_zero)
        refuse(&visitor, "is a void * with a lower bound", "declare it as [0:BYTES]");
    /* As for rootball-cc, a null pointer is a member that is not allocated yet. */
    write_line(&visitor, format("if (%s) {", pointer));
    visitor.depth++;
    if (shape) {
        write_visit(&visitor, format("%s(%s, %s, %s)", from_zero ? "OBJECTS" : "OBJECT_SECTION",
                                     pointer, bounds, shape));
    } else {
        write_visit(&visitor, format("%s(%s, %s)",
                                     is_void(target) ? "BYTES"
                                     : from_zero     ? "ARRAY"
                                                     : "SECTION",
                                     pointer, bounds));
        visit_elements(visitor, pointer, section, target);
    }
    visitor.depth--;
    write_line(&visitor, "}");
}

static void visit_pointer(struct visitor visitor, const char *pointer, struct type type)
{
    enum treatment treatment = visitor.declaration ? visitor.declaration->treatment : TREAT_INFER;
    struct type target = element_of(type);
    bool is_link_here = is_link(&visitor, target);
    struct section section = next_section(&visitor);
    if (treatment == TREAT_ALIAS)
        write_visit(&visitor, format("ALIAS(%s)", pointer));
    else if (treatment == TREAT_EXCLUDE || treatment == TREAT_DEVICEPTR ||
             (!section.count && is_handle(target)))
        write_line(&visitor, format("ROOTBALL_KEEP(%s);", pointer));
    else if (section.count && is_handle(target))
        refuse(&visitor, "points to a type that is not defined here", "include its definition");
    else if (section.count)
        visit_block(visitor, pointer, section, target);
    else if (is_character(target) && (target.is_const || treatment == TREAT_FOLLOW))
        write_visit(&visitor, format("STRING(%s)", pointer));
    else if (is_link_here)
        visit_block(visitor, pointer, (struct section){"0", "1"}, target);
    else
        ask_for_length(&visitor, type);
}

/* ---- Other members ---- */

static void visit_array(struct visitor visitor, const char *array, struct type type)
{
    struct type element = element_of(type);
    struct section section = next_section(&visitor);
    if (is_flexible(type) && !section.count) {
        ask_for_length(&visitor, type);
        return;
    }
    if (is_flexible(type)) {
        const char *count = equal(section.first, "0")
                                ? section.count
                                : format("(%s) + (%s)", section.first, section.count);
        if (has_own_shape(&visitor, element)) {
            write_visit(&visitor, format("FLEXIBLE_OBJECTS(%s, %s, %s)", array, count,
                                         shape_for(visitor.generator, definition_of(element))));
            return;
        }
        write_visit(&visitor, format("FLEXIBLE(%s, %s)", array, count));
    }
    if (!section.count)
        section.count = format("%lld", clang_getArraySize(type.self));
    visit_elements(visitor, array, section, element);
}

static void visit_container(struct visitor visitor, const char *value, struct type type)
{
    const char *name = standard_name(type);
    struct type element = argument_of(type);
    const char *shape = has_own_shape(&visitor, element)
                            ? shape_for(visitor.generator, definition_of(element))
                            : "rootball_plain";
    bool is_vector = equal(name, "vector") && element.self.kind != CXType_Bool;
    struct section all = {"0", format("%s.size()", value)};
    if (equal(name, "array")) {
        visit_elements(visitor, value, all, element);
    } else if (is_vector && !has_visits(element) && element.form == FORM_SCALAR) {
        write_visit(&visitor, format("VECTOR(%s)", value));
    } else if (is_vector) {
        write_visit(&visitor, format("VECTOR_OBJECTS(%s, %s)", value, shape));
        if (!has_own_shape(&visitor, element))
            visit_elements(visitor, value, all, element);
    } else if (equal(name, "unique_ptr") && element.form != FORM_ARRAY &&
               (has_own_shape(&visitor, element) || !has_visits(element))) {
        write_visit(&visitor, format("UNIQUE_PTR(%s, %s)", value, shape));
    } else {
        refuse(
            &visitor, format("is a std::%s that cannot be moved to a device", name),
            format("keep that data in a std::vector, or say exclude(%s)", name_of(visitor.field)));
    }
}

static void visit_value(struct visitor visitor, const char *value, struct type type)
{
    if (type.form == FORM_POINTER) {
        visit_pointer(visitor, value, type);
    } else if (type.form == FORM_ARRAY) {
        visit_array(visitor, value, type);
    } else if (*standard_name(type)) {
        visit_container(visitor, value, type);
    } else if (has_own_shape(&visitor, type)) {
        write_visit(&visitor, format("MEMBER(%s, %s)", value,
                                     shape_for(visitor.generator, definition_of(type))));
    } else {
        visitor.owner = format("%s.", value);
        visit_fields(visitor, definition_of(type));
    }
}

static void visit_field(struct visitor visitor)
{
    struct program *program = visitor.generator->program;
    struct type type = type_of(visitor.field);
    const char *name = name_of(visitor.field), *owner = type_name(program, visitor.record);
    bool is_excluded = visitor.declaration && visitor.declaration->treatment == TREAT_EXCLUDE;
    bool in_union = clang_getCursorSemanticParent(visitor.field).kind == CXCursor_UnionDecl;
    bool is_bound = is_reference(clang_getCursorType(visitor.field));
    if (!has_visits(type) && !is_flexible(type) && !is_bound)
        return;
    if (is_excluded &&
        (type.form != FORM_POINTER || in_union || is_bound || !is_reachable(&visitor)))
        return;
    if (is_bound)
        refuse(&visitor, "is a reference", format("make it a pointer, or say exclude(%s)", name));
    else if (!is_reachable(&visitor))
        refuse(&visitor, "is not public",
               format("in the class, write  friend ROOTBALL_SHAPE(%s, %s, o);",
                      shape_for(visitor.generator, visitor.record), name_of(visitor.record)));
    else if (in_union && !(visitor.declaration && visitor.declaration->bounds.ranges.count))
        refuse(&visitor, "is in a union, so it may hold something else",
               format("give it a length that is 0 then, as in --declare='shape(%s: %s[0:tag == 1 ? "
                      "n : 0])', or say exclude(%s)",
                      owner, name, name));
    else if (in_union) {
        struct visitor peek = visitor;
        write_line(&visitor, format("if (%s > 0) {", grouped(next_section(&peek).count)));
        peek = visitor;
        peek.depth++;
        visit_value(peek, format("%s%s", visitor.owner, name), type);
        write_line(&visitor, "}");
    } else
        visit_value(visitor, format("%s%s", visitor.owner, name), type);
}

void visit_fields(struct visitor visitor, CXCursor record)
{
    struct program *program = visitor.generator->program;
    cursor_list fields = members_of(record), bases = bases_of(record);
    visitor.record = record;
    EACH (base, bases) {
        struct type type = type_of(*base);
        visitor.field = *base;
        if (has_own_shape(&visitor, type))
            write_visit(&visitor, format("MEMBER(*static_cast<const %s *>(o), %s)",
                                         type_name(program, definition_of(type)),
                                         shape_for(visitor.generator, definition_of(type))));
        else if (has_visits(type))
            refuse(&visitor, "is a base that cannot be visited", "write this shape by hand");
    }
    EACH (field, fields) {
        visitor.field = *field;
        visitor.declaration = declaration_of(program, *field);
        visitor.range = 0;
        visit_field(visitor);
    }
}
