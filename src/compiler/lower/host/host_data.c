/* In a host_data construct, a pointer variable is shadowed. Any other operand is replaced wherever
 * the statement spells it, so that an array keeps its size. */
#include "compiler/analysis/uses.h"
#include "compiler/lower/host/lowering.h"

static void replace_spellings(const struct lowering *lowering, const struct operand *operand,
                              const char *text)
{
    struct program *program = lowering->program;
    span_list places = spellings_of(program->source, operand->base, lowering->directive->statement,
                                    !operand->meaning->variable);
    /* A kernel finds the device's copy by itself. */
    EACH (place, places)
        if (!directive_at(program, place->first) &&
            !construct_of(directive_around(program, place->first)))
            replace_span(&program->edits, *place, text);
}

static void translate(struct lowering *lowering, const struct operand *operand, struct text *outer,
                      struct text *shadows)
{
    const struct source *source = lowering->program->source;
    const struct meaning *meaning = operand->meaning;
    const char *object = span_text(source, operand->base);
    test_for_nulls(lowering, operand);
    const char *temporary = local_name(lowering, format("device%zu_", operand->base.first));
    enum form form = meaning->type.form;
    const char *type = format(form == FORM_POINTER ? "__typeof__(%s)" : "__typeof__(%s) *", object);
    const char *address = form == FORM_POINTER || form == FORM_ARRAY ? format("(%s)", object)
                                                                     : address_of(lowering, object);
    const char *choice = format("::rootball_cxx::either<__typeof__(%s)>", object);
    if (form == FORM_UNKNOWN)
        address = format("%s::address(%s)", choice, object);

    /* With p[lo:n], the data starts at p + lo, and p itself may lie outside it. */
    const char *bias = "0";
    if (operand->ranges.count && !span_is_empty(operand->ranges.items[0].first))
        bias = format("(long)(%s) * (long)sizeof((%s)[0])",
                      span_text(source, operand->ranges.items[0].first), object);
    const char *translated =
        format("(void *)((char *)rootball_acc_use_device(&%s, %s, (const char *)%s + %s) - %s)",
               local_name(lowering, "directive"), quoted(object), address, bias, bias);
    if (form == FORM_UNKNOWN)
        text_add(outer, "typename %s::view %s; %s::fill_view(%s, %s);\n", choice, temporary, choice,
                 temporary, translated);
    else
        text_add(outer, "%s %s = (%s)%s;\n", type, temporary, type, translated);

    if (form == FORM_POINTER && meaning->variable && operand->base.end == operand->base.first + 1)
        text_add(shadows, "__attribute__((unused)) %s %s = %s;\n", type, object, temporary);
    else
        replace_spellings(lowering, operand,
                          form == FORM_POINTER ? temporary : format("(*%s)", temporary));
}

void lower_host_data(struct lowering *lowering)
{
    struct text outer = {0}, shadows = {0};
    EACH (clause, lowering->directive->clauses)
        EACH (operand, clause->operands)
            translate(lowering, operand, &outer, &shadows);
    struct edits *edits = &lowering->program->edits;
    replace_span(
        edits, lowering->directive->line,
        format("{\n%s%s{\n%s", describe(lowering), text_string(&outer), text_string(&shadows)));
    insert_after(edits, lowering->directive->statement.end - 1, "} }\n");
}
