/* A shape for each record, and a visit for each member. There are no kernels to say which members
 * matter and no allocator to say how long they are, so every pointer needs a declaration, except:
 *
 *   const char *                  a string
 *   FILE *, a pointer to a struct that is never defined        a handle, which is kept
 *   a pointer that leads back to its own type                  one object: a list's or tree's link
 *   std::vector, std::array and std::unique_ptr                know their lengths */
#include "cc/generator/generator.h"

#include <string.h>

struct generator {
    struct program *program;
    cursor_list records;
    string_list names; /* of their shapes */
    struct text declarations, definitions;
};

/* One member's visits, on the way down through its levels. */
struct visitor {
    struct generator *generator;
    CXCursor record, field;
    const struct declaration *declaration;
    const char *owner; /* such as "o->": what stands before the names of the field's siblings */
    size_t range;      /* the next of the declared ones */
    int depth;         /* of loops */
    struct text *out;
};

static void visit_value(struct visitor visitor, const char *value, struct type type);
static void visit_fields(struct visitor visitor, CXCursor record);

static CXCursor definition_of(struct type type)
{
    return clang_getCursorDefinition(clang_getTypeDeclaration(type.self));
}

/* "vector" for a std::vector, also in a template; "" for a type that is not the library's. */
static const char *standard_name(struct type type)
{
    CXCursor declaration = clang_getTypeDeclaration(type.self);
    return type.form >= FORM_RECORD && is_in_std(declaration) ? name_of(declaration) : "";
}

static struct type argument_of(struct type type)
{
    return classify(clang_Type_getTemplateArgumentAsType(type.self, 0));
}

static CXCursor pattern_of(CXCursor record)
{
    CXCursor pattern = clang_getSpecializedCursorTemplate(record);
    return clang_Cursor_isNull(pattern) || children_of(record).count ? record : pattern;
}

static enum CXVisitorResult add_field(CXCursor field, CXClientData list)
{
    if (*name_of(field) && !strchr(name_of(field), '('))
        APPEND(*(cursor_list *)list, field);
    else if (type_of(field).form == FORM_RECORD)
        clang_Type_visitFields(type_of(field).self, add_field, list);
    return CXVisit_Continue;
}

/* Unlike fields_of(), this gives the members of a template's instance their real types. */
static cursor_list members_of(CXCursor record)
{
    cursor_list fields = {0};
    clang_Type_visitFields(clang_getCursorType(record), add_field, &fields);
    return fields;
}

static cursor_list bases_of(CXCursor record)
{
    cursor_list children = children_of(pattern_of(record)), bases = {0};
    EACH (child, children)
        if (child->kind == CXCursor_CXXBaseSpecifier)
            APPEND(bases, *child);
    return bases;
}

static bool has_visits(struct type type)
{
    type = innermost(type);
    if (type.form != FORM_RECORD)
        return type.form != FORM_SCALAR;
    if (equal(standard_name(type), "array"))
        return has_visits(argument_of(type));
    if (is_one_of(standard_name(type), "complex atomic bitset mutex"))
        return false;
    cursor_list fields = members_of(definition_of(type)), bases = bases_of(definition_of(type));
    EACH (field, fields)
        if (is_flexible(type_of(*field)) || is_reference(clang_getCursorType(*field)) ||
            has_visits(type_of(*field)))
            return true;
    EACH (base, bases)
        if (has_visits(type_of(*base)))
            return true;
    return *standard_name(type) && !fields.count && bases.count;
}

static const char *type_name(const struct program *program, CXCursor record)
{
    const char *name =
        take_string(clang_getTypeSpelling(clang_getCanonicalType(clang_getCursorType(record))));
    return program->is_cxx && starts_with(name, "struct ") ? name + strlen("struct ") : name;
}

/* "struct cell" has cell_shape, and mesh::Grid<double> has mesh_Grid_double_shape. */
static const char *shape_name(const char *type)
{
    static const char separators[] = " :<>,*&()[]-.'";
    struct text name = {0};
    for (const char *at = type; *(at += strspn(at, separators));) {
        const char *word = copy_text(at, strcspn(at, separators));
        if (!is_one_of(word, "struct union class"))
            text_add(&name, "%s_", word);
        at += strlen(word);
    }
    return format("%sshape", text_string(&name));
}

static const char *shape_for(struct generator *generator, CXCursor record)
{
    for (size_t at = 0; at < generator->records.count; at++)
        if (equal(identity_of(generator->records.items[at]), identity_of(record)))
            return generator->names.items[at];
    const char *name = shape_name(type_name(generator->program, record));
    while (contains(&generator->names, name))
        name = format("%s_", name);
    APPEND(generator->records, record);
    APPEND(generator->names, name);
    return name;
}

/* Whether a function of its own can visit an object of this type. */
static bool has_own_shape(const struct visitor *visitor, struct type type)
{
    return type.form == FORM_RECORD && !*standard_name(type) && has_visits(type) &&
           !strchr(type_name(visitor->generator->program, definition_of(type)), '(');
}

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

static bool leads_to(struct type type, CXCursor goal, string_list *seen)
{
    while (type.form == FORM_POINTER || type.form == FORM_ARRAY)
        type = element_of(type);
    if (type.form != FORM_RECORD || clang_Cursor_isNull(definition_of(type)))
        return false;
    const char *identity = identity_of(definition_of(type));
    if (equal(identity, identity_of(goal)))
        return true;
    if (contains(seen, identity))
        return false;
    APPEND(*seen, identity);
    cursor_list fields = members_of(definition_of(type));
    EACH (field, fields)
        if (leads_to(type_of(*field), goal, seen))
            return true;
    return false;
}

/* `kids` beside `nkids` may well be an array, so a link needs a usual name or a table. */
static bool is_link(const struct visitor *visitor, struct type target)
{
    const char *name = name_of(visitor->field);
    bool is_element = type_of(visitor->field).form != FORM_POINTER || visitor->range > 0;
    return target.form == FORM_RECORD &&
           (is_element || is_one_of(name, "next prev previous left right parent sibling")) &&
           leads_to(target, visitor->record, &(string_list){0});
}

static bool is_handle(struct type target)
{
    return target.form == FORM_RECORD && (clang_Type_getSizeOf(target.self) < 0 ||
                                          equal(name_of(definition_of(target)), "_IO_FILE"));
}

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

static bool is_reachable(const struct visitor *visitor)
{
    enum CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(visitor->field);
    cursor_list children = children_of(pattern_of(visitor->record));
    EACH (child, children)
        if (child->kind == CXCursor_FriendDecl &&
            strstr(span_text(visitor->generator->program->source,
                             span_of(visitor->generator->program->source, *child)),
                   "rootball_walk"))
            return true;
    return access != CX_CXXPrivate && access != CX_CXXProtected;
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

static void visit_fields(struct visitor visitor, CXCursor record)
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

static void write_shape(struct generator *generator, size_t index)
{
    const struct program *program = generator->program;
    CXCursor record = generator->records.items[index];
    const char *name = generator->names.items[index], *type = type_name(program, record);
    /* A comma would split the macro's argument. */
    if (strchr(type, ',')) {
        text_add(&generator->declarations, "typedef %s %s_type;\n", type, name);
        type = format("%s_type", name);
    }
    /* A friend must not be static, and C's plain inline would need another definition. */
    const char *head = format("%s ROOTBALL_SHAPE(%s, %s, o)",
                              program->is_cxx ? "inline" : "static inline", name, type);
    struct text body = {0};
    visit_fields((struct visitor){.generator = generator, .owner = "o->", .out = &body}, record);
    text_add(&generator->declarations, "%s;\n", head);
    text_add(&generator->definitions, "\n%s\n{\n%s}\n", head, text_string(&body));
}

const char *generate_shapes(struct program *program, const cursor_list *wanted)
{
    struct generator generator = {.program = program};
    /* A template has no shape of its own, but each instance that a typedef names has. */
    EACH (record, *wanted) {
        if (record->kind != CXCursor_ClassTemplate &&
            record->kind != CXCursor_ClassTemplatePartialSpecialization)
            shape_for(&generator, *record);
        EACH (alias, program->typedefs) {
            CXCursor named = definition_of(type_of(*alias));
            if (type_of(*alias).form == FORM_RECORD && is_record(named) &&
                clang_equalCursors(clang_getSpecializedCursorTemplate(named), *record))
                shape_for(&generator, named);
        }
    }
    for (size_t at = 0; at < generator.records.count; at++)
        write_shape(&generator, at);
    return generator.records.count
               ? format("\n%s%s", generator.declarations.data, generator.definitions.data)
               : "";
}
