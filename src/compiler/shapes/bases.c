/* How a class's shape finds its bases. */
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

/* GCC lists a class's bases. clang cannot, so there a class names its own, before any member can
 * hide a name. */
const char *slots_of_bases(const struct source *source)
{
    return is_for_clang(source)
               ? "template <class T, class... Bases> struct slots<bases<holds<false, const T *, "
                 "holds<false, Bases...>>>> : base_slots<T, Bases...> {};\n"
               : "template <class T> struct direct { typedef base_slots<T, __direct_bases(T)...> "
                 "type; };\n"
                 "template <class T> struct slots<bases<const T *>> : direct<T>::type {};\n";
}

/* How many of the class, its bases at any depth and their members have this name. */
static size_t count_namesakes(CXCursor record, const char *name, unsigned depth)
{
    enum { DEEPEST = 16 }; /* a template may derive from itself */
    size_t count = depth == DEEPEST || equal(name_of(record), name);
    cursor_list parts = depth < DEEPEST ? children_of(pattern_of(record)) : (cursor_list){0};
    EACH (part, parts)
        if (part->kind != CXCursor_CXXBaseSpecifier)
            count += clang_isDeclaration(part->kind) && part->kind != CXCursor_Constructor &&
                     part->kind != CXCursor_FunctionTemplate && equal(name_of(*part), name);
        else if (type_of(*part).form == FORM_RECORD)
            count += count_namesakes(definition_of(type_of(*part)), name, depth + 1);
    return count;
}

/* Inside a class, a base's bare name means exactly that base, unless it depends on a template's
 * argument or something else there has the name. NULL then. */
static const char *injected_name(const struct source *source, CXCursor record, CXCursor base)
{
    CXCursor definition = definition_of(type_of(base));
    const char *name = name_of(definition);
    return type_of(base).form == FORM_RECORD && clang_Type_getSizeOf(type_of(base).self) > 0 &&
                   token_is(source, token_at(source, offset_of(definition)), name) &&
                   count_namesakes(record, name, 0) == 1
               ? name
               : NULL;
}

/* A base's specifier needs no `typename` before a qualified name, but a template's argument does.
 */
static const char *base_as_argument(const struct source *source, CXCursor base)
{
    struct span span = span_of(source, base);
    while (token_in(source, span.first, "public protected private virtual"))
        span.first++;
    span.end += !token_is(source, span.end - 1, "...") && token_is(source, span.end, "...");
    bool is_qualified = false;
    int depth = 0;
    for (size_t at = span.first; at < span.end; at++) {
        depth +=
            token_is(source, at, "<") - token_is(source, at, ">") - 2 * token_is(source, at, ">>");
        is_qualified |= !depth && token_is(source, at, "::");
        at = closing_bracket(source, at) ? closing_bracket(source, at) : at;
    }
    return format("%s%s", is_qualified ? "typename " : "", span_text(source, span));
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
    EACH (base, bases) {
        const char *name = injected_name(source, record, *base);
        text_add(&list, ", %s", name ? name : base_as_argument(source, *base));
    }
    size_t brace = span_of(source, bases.items[bases.count - 1]).end;
    while (brace < source->tokens.count && !token_is(source, brace, "{"))
        brace++;
    insert_after(&program->edits, brace,
                 format("typedef ::rootball_cxx::holds<false%s> rootball_bases_;\n", list.data));
    return "::rootball_cxx::bases<::rootball_cxx::holds<false, decltype(this), rootball_bases_>>";
}
