/* Tells the runtime the line and the argument of each call of an acc_ data routine. */
#include "compiler/lower/passes.h"

static struct span first_argument(const struct source *source, size_t open)
{
    size_t end = open + 1, close = closing_bracket(source, open);
    while (end < close && !token_is(source, end, ","))
        end = (closing_bracket(source, end) ? closing_bracket(source, end) : end) + 1;
    return (struct span){open + 1, end};
}

void mark_runtime_calls(struct program *program)
{
    const struct source *source = program->source;
    EACH (each, program->sightings.runtime_calls) {
        struct span call = each->call;
        size_t name = call.first + token_is(source, call.first, "::");
        const struct source_line *line = line_at(source, token(source, name)->start);
        insert_before(&program->edits, call.first,
                      format("(rootball_acc_at(%s, %u, %s), ", quoted(line->file->name),
                             line->number,
                             quoted(span_text(source, first_argument(source, name + 1)))));
        insert_after(&program->edits, call.end - 1, ")");
        /* If no device address is handed out, the runtime can send many small blocks as one. */
        if (each->is_discarded &&
            token_in(source, name, "acc_copyin acc_pcopyin acc_present_or_copyin"))
            replace_span(&program->edits, (struct span){name, name + 1}, "rootball_acc_copyin_");
        if (each->is_discarded &&
            token_in(source, name, "acc_create acc_pcreate acc_present_or_create"))
            replace_span(&program->edits, (struct span){name, name + 1}, "rootball_acc_create_");
    }
}
