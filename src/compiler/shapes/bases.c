/* How a class's shape finds its bases. GCC lists them on request. clang has no such request, and no
 * trick of the language reaches every base: a lambda, a local class or an unnamed C struct can be
 * given nothing that announces it. So under clang a class repeats its base clause as its first
 * member:
 *
 *     struct grid : pick<T>::type, Parts... {
 *         typedef holds<false, char pick<T>::type::*, char Parts::*...> rootball_bases_;
 *
 * Before `::*` a class is written just as in a base clause, so its tokens need not be understood.
 * The scope alone differs: inside, the members of a base hide outer names. */
#include "compiler/shapes/cxx.h"

#include <string.h>

/* Each compiler's first line markers name its command line in their own way. */
bool is_for_clang(const struct source *source)
{
    enum { OPENING_BYTES = 4096 };
    static const char marker[] = "\"<command line>\"";
    return memmem(source->text, source->length < OPENING_BYTES ? source->length : OPENING_BYTES,
                  marker, sizeof marker - 1) != NULL;
}

const char *slots_of_bases(const struct source *source)
{
    return is_for_clang(source)
               ? "template <class T, class... Bases> struct slots<bases<holds<false, const T *, "
                 "holds<false, char Bases::*...>>>> : base_slots<T, Bases...> {};\n"
               : "template <class T> struct direct { typedef base_slots<T, __direct_bases(T)...> "
                 "type; };\n"
                 "template <class T> struct slots<bases<const T *>> : direct<T>::type {};\n";
}

/* ---- Names that a base hides ---- */

static bool is_template_parameter(CXCursor cursor)
{
    return cursor.kind == CXCursor_TemplateTypeParameter ||
           cursor.kind == CXCursor_NonTypeTemplateParameter ||
           cursor.kind == CXCursor_TemplateTemplateParameter;
}

/* Whether the class, or one of its bases, gives another meaning to the name of `outer`. */
static bool hides(CXCursor record, CXCursor outer, struct map *seen)
{
    record = pattern_of(record);
    if (!is_record(record) || !set_add(seen, identity_of(record)))
        return false;
    if (equal(name_of(record), name_of(outer)))
        return !is_record(outer);
    cursor_list parts = children_of(record);
    EACH (part, parts)
        if (part->kind == CXCursor_CXXBaseSpecifier
                ? hides(definition_of(type_of(*part)), outer, seen)
                : clang_isDeclaration(part->kind) && !is_template_parameter(*part) &&
                      equal(name_of(*part), name_of(outer)))
            return true;
    return false;
}

/* "::ns::" or "Outer::". NULL for a template's parameter, a local, and a set of overloads. */
static const char *qualifier_of(CXCursor declaration)
{
    if (is_template_parameter(declaration) || !clang_isDeclaration(declaration.kind))
        return NULL;
    const char *path = "";
    for (CXCursor scope = clang_getCursorSemanticParent(declaration);
         clang_isDeclaration(scope.kind); scope = clang_getCursorSemanticParent(scope)) {
        if (is_function(scope))
            return NULL;
        if (is_record(scope))
            return format("%s::", name_of(scope));
        if (scope.kind == CXCursor_Namespace && !clang_Cursor_isAnonymous(scope))
            path = format("%s::%s", name_of(scope), path);
    }
    return format("::%s", path);
}

/* What must stand before a name in the base clause for it to keep its meaning inside; NULL if
 * nothing can. Only bases that depend on no template's argument hide names. Which ones cannot
 * always be seen, as a trait may choose such a base's own, so a name from a namespace is never left
 * bare. */
static const char *prefix_for(CXCursor outer, const cursor_list *bases)
{
    const char *qualifier = qualifier_of(outer);
    bool is_in_namespace = qualifier && *qualifier == ':' && !is_function(outer);
    EACH (base, *bases)
        if (type_of(*base).form == FORM_RECORD &&
            (is_in_namespace || hides(definition_of(type_of(*base)), outer, &(struct map){0})))
            return qualifier;
    return "";
}

/* ---- The list ---- */

static enum CXChildVisitResult add_name(CXCursor cursor, CXCursor parent, CXClientData names)
{
    (void)parent;
    if (clang_isReference(cursor.kind) || cursor.kind == CXCursor_DeclRefExpr)
        APPEND(*(cursor_list *)names, cursor);
    return CXChildVisit_Recurse;
}

/* Without its `...`. */
static const char *repeated(const struct source *source, struct span span, CXCursor base,
                            const cursor_list *bases)
{
    cursor_list names = {0};
    clang_visitChildren(base, add_name, &names);
    const char **prefixes = allocate((span.end - span.first) * sizeof *prefixes);
    EACH (name, names) {
        size_t at = token_at(source, offset_of(*name));
        CXCursor outer = clang_getCursorReferenced(*name);
        if (at < span.first || at >= span.end || !token_is(source, at, name_of(outer)) ||
            token_in(source, at - 1, ":: . -> template"))
            continue;
        prefixes[at - span.first] = prefix_for(outer, bases);
        if (!prefixes[at - span.first])
            return "::rootball_cxx::hidden_base";
    }
    struct text text = {0};
    for (size_t at = span.first; at < span.end; at++)
        text_add(&text, " %s%s", prefixes[at - span.first] ? prefixes[at - span.first] : "",
                 token_text(source, at));
    return text.data;
}

/* The name that a lone base has inside the class, which nothing can hide; or NULL. */
static const char *injected_name(const struct source *source, CXCursor record, CXCursor base)
{
    CXCursor definition = definition_of(type_of(base));
    const char *name = name_of(definition);
    return type_of(base).form == FORM_RECORD && clang_Type_getSizeOf(type_of(base).self) > 0 &&
                   token_is(source, token_at(source, offset_of(definition)), name) &&
                   !equal(name, name_of(record))
               ? name
               : NULL;
}

static const char *listed(const struct source *source, CXCursor record, CXCursor base,
                          const cursor_list *bases)
{
    struct span span = span_of(source, base);
    while (token_in(source, span.first, "public protected private virtual"))
        span.first++;
    span.end -= token_is(source, span.end - 1, "...");
    const char *name = bases->count == 1 ? injected_name(source, record, base) : NULL;
    return format("char %s::*%s", name ? name : repeated(source, span, base, bases),
                  token_is(source, span.end, "...") ? "..." : "");
}

const char *bases_type(struct program *program, CXCursor record)
{
    const struct source *source = program->source;
    cursor_list bases = bases_of(record);
    if (!bases.count || !clang_equalCursors(pattern_of(record), record) ||
        !token_is(source, span_of(source, record).end - 1, "}"))
        return NULL;
    if (!is_for_clang(source))
        return "::rootball_cxx::bases<decltype(this)>";
    struct text list = {0};
    EACH (base, bases)
        text_add(&list, ", %s", listed(source, record, *base, &bases));
    size_t brace = span_of(source, bases.items[bases.count - 1]).end;
    while (brace < source->tokens.count && !token_is(source, brace, "{"))
        brace++;
    insert_after(&program->edits, brace,
                 format("typedef ::rootball_cxx::holds<false%s> rootball_bases_;\n", list.data));
    return "::rootball_cxx::bases<::rootball_cxx::holds<false, decltype(this), rootball_bases_>>";
}
