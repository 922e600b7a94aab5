/* g++ names a closure's members after what they capture, and shapes_cxx.c finds them so. Under
 * clang, and for a parameter pack, they have no names that code can spell. Such a lambda is made
 * inside a call that lists the types of its captures, in the order in which they lie:
 *
 *     ::rootball_cxx::described<::rootball_cxx::holds<false, double *, grid &>>([x, &g] { ... }) */
#include "compiler/shapes/shapes.h"

#include <string.h>

/* `capture` is as in a capture list: "x", "&x", "this", "x...", "y = x + 1". */
static const char *type_of_capture(const char *capture)
{
    if (equal(capture, "this"))
        return "decltype(*this)";
    if (*capture == '*')
        return "::rootball_cxx::object<decltype(*this)>";
    bool is_reference = *capture == '&';
    const char *name = capture + strspn(capture, "& "), *value = name + strcspn(name, "=({");
    const char *dots = strstr(name, "...") && strstr(name, "...") <= value ? "..." : "";
    if (*value == '{')
        value = copy_text(value + 1, strlen(value) - 2);
    else if (*value)
        value += *value == '=';
    else
        name = copy_text(name, strcspn(name, ". "));
    if (is_reference)
        return format("decltype((%s)) &%s", *value ? value : name, dots);
    return *value ? format("decltype(::rootball_cxx::by_value(%s))%s", value, dots)
                  : format("::rootball_cxx::object<decltype(%s)>%s", name, dots);
}

static void add_listed(const struct source *source, size_t open, string_list *captures)
{
    size_t close = closing_bracket(source, open), first = open + 1;
    for (size_t at = first; at <= close; at++) {
        if (at < close && !token_is(source, at, ",")) {
            at = closing_bracket(source, at) ? closing_bracket(source, at) : at;
            continue;
        }
        const char *capture = span_text(source, (struct span){first, at});
        if (*capture && !is_one_of(capture, "= &"))
            APPEND(*captures, capture);
        first = at + 1;
    }
}

const char *describe_closure(struct program *program, size_t open, string_list implied)
{
    string_list captures = {0};
    EACH (capture, implied)
        APPEND(captures, *capture);
    add_listed(program->source, open, &captures);
    struct text types = {0};
    bool has_pack = false;
    EACH (capture, captures) {
        const char *type = type_of_capture(*capture);
        has_pack |= ends_with(type, "...");
        text_add(&types, ", %s", type);
    }
    if (!captures.count || !(has_pack || is_for_clang(program->source)))
        return NULL;
    program->generated->describes_closures = true;
    return format("::rootball_cxx::described<::rootball_cxx::holds<false%s>>(", types.data);
}
