/* Makes a kernel of a region, where the construct stands, so that every type and name in its body
 * means what it did. The body becomes a function that captures nothing, a block in C and a lambda
 * in C++, and begins by declaring the user's variables anew from the launch's arguments:
 *
 *     { typedef __typeof__(n) T0;  typedef __typeof__(s) T1;
 *       ^{ rootball_kernel(...);
 *          ^(void) { T0 n = *(T0 *)rootball_argument(0, sizeof(T0), "n");
 *                    T1 *ref = *(T1 **)rootball_argument(1, sizeof(void *), "s");
 *                    BODY, with (*ref) for s }(); }; }
 *
 * C++ has references, and needs no (*ref). Two things cannot be declared anew there: `this`, and a
 * const local that may be a constant expression. The body captures those, by reference. Its closure
 * is then an array of pointers, which the entry fills in. */
#include "compiler/analysis/constants.h"
#include "compiler/lower/device/loops.h"
#include "compiler/lower/device/statics.h"
#include "compiler/lower/region.h"

struct outline {
    const struct region *region;
    bool is_cxx;
    struct text types;                 /* before the kernel, where the user's variables are */
    struct text entry, closure, slots; /* what the entry declares, and the body captures */
    struct text parameters, operands;  /* of the body, and of the entry's call to it */
    struct text variables;             /* the body's first declarations */
    struct text originals, copies;     /* in each gang */
    struct text stores;
    size_t names;
};

static const char *new_name(struct outline *outline, const char *what)
{
    return format("rootball_%s_%zu_%zu_", what, outline->region->construct->line.first,
                  outline->names++);
}

static void add_to_list(struct text *list, const char *element)
{
    text_add(list, "%s%s", list->length ? ", " : "", element);
}

static const char *argument(const char *type, size_t index, const char *name)
{
    return format("*(%s *)rootball_argument(%zu, sizeof(%s), %s)", type, index, type, quoted(name));
}

/* ---- Types ---- */

/* Returns a name for the type, in the body. */
static const char *declare_type(struct outline *outline, const struct carried_type *type,
                                const char *owner)
{
    const char *name = new_name(outline, "type");
    if (outline->is_cxx && !type->steps.count)
        text_add(&outline->types, "typedef ::rootball_cxx::object<decltype((%s))> %s;\n",
                 type->core, name);
    else
        text_add(&outline->types, "typedef __typeof__(%s) %s;\n", type->core, name);
    for (size_t at = type->steps.count; at-- > 0;) {
        const struct type_step *step = &type->steps.items[at];
        const char *inner = name;
        name = new_name(outline, "type");
        if (step->is_array)
            text_add(&outline->variables, "typedef %s %s[%s];\n", inner, name,
                     step->length ? argument("long", step->argument, owner) : "");
        else
            text_add(&outline->variables, "typedef %s *%s;\n", inner, name);
    }
    return name;
}

/* ---- Names ---- */

/* One variable, as the kernel has it. */
struct binding {
    const struct input *input;
    const char *name;
    const char *type;     /* of the user's variable */
    const char *declared; /* of the kernel's, which may be a reference or a pointer to that */
    bool is_indirect;     /* C's pointer in place of a reference */
};

static bool is_qualified(const struct input *input)
{
    if (input->capture->spelling.end > input->capture->spelling.first + 1)
        return true;
    EACH (use, input->uses)
        if (use->end > use->first + 1)
            return true;
    return false;
}

static void respell_uses(struct outline *outline, const struct binding *binding)
{
    struct program *program = outline->region->program;
    const struct input *input = binding->input;
    const char *use = binding->is_indirect ? format("(*%s)", binding->name) : binding->name;
    EACH (each, input->uses) {
        if (token_is(program->source, each->first - 2, "decltype") &&
            token_is(program->source, each->end, ")") && !input->is_pack) {
            const char *type = new_name(outline, "declared");
            text_add(&outline->types, "typedef decltype(%s) %s;\n", input->object, type);
            replace_span(&program->device_edits, (struct span){each->first - 2, each->end + 1},
                         type);
        } else if (!equal(use, input->capture->variable->name)) {
            replace_span(&program->device_edits, *each, use);
        }
    }
}

/* A global has become a local, which a lambda in the kernel must capture, and not by value. */
static void add_to_inner_lambdas(const struct outline *outline, const struct binding *binding)
{
    struct program *program = outline->region->program;
    const struct source *source = program->source;
    EACH (lambda, outline->region->construct->kernel->lambdas) {
        size_t close = closing_bracket(source, lambda->first);
        bool is_used = false;
        EACH (use, binding->input->uses)
            is_used |= close < use->first && use->first < lambda->end;
        if (!is_used || (token_is(source, lambda->first + 1, "&") &&
                         token_in(source, lambda->first + 2, ", ]")))
            continue;
        const char *list =
            edited_text(&program->device_edits, (struct span){lambda->first, close + 1});
        insert_before(&program->device_edits, close,
                      format("%s&%s", is_one_of(list, "[]") || equal(list, "[ ]") ? "" : ", ",
                             binding->name));
    }
}

/* ---- Variables ---- */

static const char *dependent(const struct binding *binding, const char *what)
{
    return format("::rootball_cxx::passed<%s, %s>::%s", binding->type,
                  binding->input->is_shared ? "true" : "false", what);
}

static struct binding bind(struct outline *outline, const struct input *input)
{
    const char *name = input->capture->variable->name;
    bool is_object = input->passing == PASS_REFERENCE || input->passing == PASS_COPY;
    struct binding binding = {input, name, declare_type(outline, &input->type, name),
                              .is_indirect = is_object && !outline->is_cxx};
    if (binding.is_indirect || is_qualified(input))
        binding.name = new_name(outline, name);
    binding.declared = input->passing == PASS_DEPENDENT
                           ? format("typename %s", dependent(&binding, "type"))
                       : is_object ? format("%s %s", binding.type, outline->is_cxx ? "&" : "*")
                                   : binding.type;
    return binding;
}

/* What a variable of the declared type starts from, if it is or stands for `address`. */
static const char *at_address(const struct binding *binding, const char *address)
{
    if (binding->input->passing == PASS_REFERENCE || binding->input->passing == PASS_COPY)
        return format("%s(%s *)%s", binding->is_indirect ? "" : "*", binding->type, address);
    return format("(%s)%s", binding->type, address);
}

static bool is_restricted(const struct source *source, const struct input *input)
{
    const struct variable *variable = input->capture->variable;
    if (variable->type.form != FORM_POINTER || input->passing == PASS_REFERENCE)
        return false;
    size_t name = token_at(source, variable->offset);
    return clang_isRestrictQualifiedType(variable->type.self) ||
           (token_is(source, name + 1, "[") &&
            token_in(source, name + 2, "restrict __restrict __restrict__"));
}

static const char *first_value(struct outline *outline, const struct binding *binding)
{
    const struct input *input = binding->input;
    const char *address = argument("void *", input->argument, input->object);
    if (input->passing == PASS_LITERAL)
        return format("(%s)%s", binding->type, known_value(input->capture->variable->cursor));
    if (input->passing == PASS_DEPENDENT)
        return format("%s(%zu, %s)", dependent(binding, "fetch"), input->argument,
                      quoted(input->object));
    /* LLVM hears of `restrict` only from a parameter. */
    if (is_restricted(outline->region->program->source, input)) {
        const char *parameter = new_name(outline, input->capture->variable->name);
        add_to_list(&outline->parameters, format("void *__restrict %s", parameter));
        add_to_list(&outline->operands, address);
        return at_address(binding, parameter);
    }
    return input->passing == PASS_VALUE && !input->type.steps.count
               ? argument(binding->type, input->argument, input->object)
               : at_address(binding, address);
}

static bool may_be_constant(const struct outline *outline, const struct input *input)
{
    const struct variable *variable = input->capture->variable;
    if (!outline->is_cxx || variable->cursor.kind != CXCursor_VarDecl || variable->is_static ||
        variable->is_reference || variable->type.form == FORM_POINTER ||
        input->passing == PASS_LITERAL || input->is_firstprivate || input->type.steps.count)
        return false;
    return is_constexpr(outline->region->program->source, variable->cursor) ||
           (variable->type.is_const && (outline->region->construct->function->is_template ||
                                        variable->type.form == FORM_UNKNOWN));
}

/* The entry reads the first value, before its marker, and hands it to the body. */
static void add_result(struct outline *outline, const struct binding *binding)
{
    const struct input *input = binding->input;
    const char *name = binding->name;
    const char *result =
        format("(%s)", argument("struct rootball_acc_result", input->argument + 1, input->object));
    const char *applies = input->passing == PASS_DEPENDENT ? dependent(binding, "is_result") : "1";
    const char *local =
        format("(void *)%s(%s)", outline->is_cxx ? "__builtin_addressof" : "&", name);
    const char *alignment = format("__alignof__(%s)", name);
    text_add(&outline->entry,
             "if (%s && %s.from) __builtin_memcpy(%s, __builtin_assume_aligned(%s.from, %s), "
             "sizeof(%s));\n",
             applies, result, local, result, alignment, name);
    add_to_list(&outline->parameters, format("%s %s", binding->declared, name));
    add_to_list(&outline->operands, name);
    text_add(&outline->stores,
             "if (%s) __builtin_memcpy(__builtin_assume_aligned(%s.to, %s), %s, sizeof(%s));\n",
             applies, result, alignment, local, name);
}

/* What each gang starts from, given the construct's `original`; NULL if the gangs share that. */
static const char *gang_value(const struct outline *outline, const struct binding *binding,
                              const char *original)
{
    const struct input *input = binding->input;
    if (input->passing == PASS_COPY)
        return at_address(binding, format("rootball_private_copy((const void *)%s(%s), sizeof(%s))",
                                          binding->is_indirect ? "" : "__builtin_addressof",
                                          original, binding->type));
    if (input->passing == PASS_SECTION)
        return format("(%s)rootball_private_copy((const void *)%s, %s) - %s", binding->type,
                      original, argument("unsigned long", input->argument + 2, input->object),
                      argument("long", input->argument + 1, input->object));
    if (input->passing == PASS_DEPENDENT && input->is_firstprivate)
        return format("%s(%s)", dependent(binding, "copy"), original);
    bool may_change = input->passing != PASS_LITERAL && input->passing != PASS_REFERENCE &&
                      !input->capture->variable->type.is_const && !input->is_result;
    return may_change && outline->region->construct->kind == DIRECTIVE_PARALLEL ? original : NULL;
}

static void add_gang_copy(struct outline *outline, const struct binding *binding)
{
    const char *original = new_name(outline, binding->input->capture->variable->name);
    const char *value = gang_value(outline, binding, original);
    if (value) {
        text_add(&outline->originals, "%s %s = %s; ", binding->declared, original, binding->name);
        text_add(&outline->copies, "%s %s = %s;\n", binding->declared, binding->name, value);
    }
    text_add(value ? &outline->copies : &outline->variables, "%s",
             mark_static_input(outline->region, binding->input, binding->name));
}

static void add_variable(struct outline *outline, const struct input *input)
{
    const struct capture *capture = input->capture;
    struct binding binding = bind(outline, input);
    const char *declaration = format(
        "%s%s %s = %s;\n", input->passing == PASS_LITERAL && outline->is_cxx ? "constexpr " : "",
        binding.declared, binding.name, first_value(outline, &binding));
    if (may_be_constant(outline, input)) {
        text_add(&outline->entry, "%s", declaration);
        add_to_list(&outline->closure, format("&%s", binding.name));
        text_add(&outline->slots, "(const void *)__builtin_addressof(%s), ", binding.name);
        return;
    }
    text_add(input->is_result ? &outline->entry : &outline->variables, "%s", declaration);
    if (binding.is_indirect && input->type.steps.count && input->uses.count < capture->uses.count)
        text_add(&outline->variables, "%s %s;\n", binding.type, capture->variable->name);
    respell_uses(outline, &binding);
    if (capture->variable->is_static)
        add_to_inner_lambdas(outline, &binding);
    if (input->is_result)
        add_result(outline, &binding);
    add_gang_copy(outline, &binding);
}

/* Only parameters can make a pack anew. clang evaluates a call's operands from left to right. */
static void add_pack(struct outline *outline, const struct input *input)
{
    const char *passed = format("::rootball_cxx::passed<decltype(%s), false>", input->object);
    add_to_list(&outline->parameters, format("typename %s::type... %s", passed, input->object));
    add_to_list(&outline->operands,
                format("%s::fetch(rootball_next_++, %s)...", passed, quoted(input->object)));
}

static void add_inputs(struct outline *outline)
{
    const struct region *region = outline->region;
    text_add(&outline->types, "%s", static_addresses(region));
    if (region->uses_this) {
        add_to_list(&outline->closure, "this");
        text_add(&outline->slots, "%s, ", argument("void *", 0, "this"));
    }
    EACH (alias, region->types) {
        const char *type = declare_type(outline, &alias->type, alias->name);
        text_add(&outline->variables, "typedef %s %s;\n", type, alias->name);
    }
    EACH (input, region->inputs) {
        if (input->is_pack) {
            add_pack(outline, input);
        } else if (input->passing != PASS_NOTHING) {
            add_variable(outline, input);
        } else if (input->type.steps.count) {
            /* A private copy takes its type from this. */
            const char *type = declare_type(outline, &input->type, input->object);
            text_add(&outline->variables, "%s %s;\n", type, input->object);
        }
    }
}

/* ---- The kernel ---- */

/* In a block or a lambda these would name that. */
static void spell_function_name(struct program *program, const struct directive *construct)
{
    for (size_t at = construct->statement.first; at < construct->statement.end; at++)
        if (token_in(program->source, at, "__func__ __FUNCTION__ __PRETTY_FUNCTION__"))
            replace_span(&program->device_edits, (struct span){at, at + 1},
                         quoted(construct->function->name));
}

struct frame {
    const char *open, *close;
};

static struct frame c_frame(const struct outline *outline, const char *marker)
{
    return (struct frame){format("(void)^{\n%s%s^__attribute__((always_inline)) (%s) {\n",
                                 text_string(&outline->entry), marker,
                                 outline->parameters.length ? outline->parameters.data : "void"),
                          format("}(%s); };\n", text_string(&outline->operands))};
}

/* The driver cuts out what clang refuses, but reports it if a block around it names the marker. */
static struct frame cxx_frame(struct outline *outline, const char *marker)
{
    const char *body = new_name(outline, "body");
    return (struct frame){
        format("using ::rootball_kernel; auto %s = [%s](%s) __attribute__((always_inline)) {\n",
               body, text_string(&outline->closure), text_string(&outline->parameters)),
        format("};\n[] {\n%s%sint rootball_next_ = %zu; const void *rootball_closure_[] = {%s0};\n"
               "(*(decltype(%s) *)rootball_closure_)(%s); }();\n",
               text_string(&outline->entry), marker, outline->region->argument_count,
               text_string(&outline->slots), body, text_string(&outline->operands))};
}

void outline_region(const struct region *region, const char *declarations, const char *marker)
{
    struct program *program = region->program;
    struct outline outline = {.region = region, .is_cxx = program->is_cxx};
    add_inputs(&outline);
    spell_function_name(program, region->construct);
    struct kernel_body body = lower_kernel_body(program, region->construct);
    struct frame frame = program->is_cxx ? cxx_frame(&outline, marker) : c_frame(&outline, marker);
    replace_span(&program->device_edits, region->construct->line,
                 format("{\n%s%s%s%s%s{ %s{\n%s%s", declarations, text_string(&outline.types),
                        frame.open, text_string(&outline.variables), body.open_gangs,
                        text_string(&outline.originals), text_string(&outline.copies),
                        body.open_body));
    insert_after(&program->device_edits, region->construct->statement.end - 1,
                 format("%s} }\n%s%s%s}\n", body.close_body, body.close_gangs,
                        text_string(&outline.stores), frame.close));
}
