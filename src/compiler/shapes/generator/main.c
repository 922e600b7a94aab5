/* rootball-shapes, which `rootball shapes` runs. GCC preprocesses the header and the wrapper's
 * passes read it, so a declaration means here what it means to rootball-cc. Answers on the command
 * line become declarations after the header's own. */
#include "compiler/analysis/declarations.h"
#include "compiler/analysis/reading.h"
#include "compiler/driver/driver.h"
#include "compiler/shapes/generator/generator.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: rootball shapes HEADER [options]\n"
    "Writes a header with the library's shapes for the types that HEADER defines, and asks by\n"
    "name for each length that it cannot know.\n\n"
    "  -o, --output=FILE    write FILE, and not the standard output\n"
    "  --declare=CLAUSES    as a '#pragma rootball CLAUSES' after the header:\n"
    "                       --declare='shape(struct cell: flux[0:n]) exclude(log)'\n"
    "  --type=NAME          only this type and those that it reaches; may be repeated\n"
    "  --depfile=FILE       list the headers that were read, for make and ninja\n"
    "  -x c, -x c++         the language; without it C++ by the suffix, or if it is not C\n"
    "  -I DIR, -D MACRO, -U MACRO, -std=STANDARD\n"
    "                       as for the compiler\n";

struct request {
    const char *header, *output, *depfile, *language, *standard;
    string_list declarations, types, flags;
};

static _Noreturn void fail(int status, const char *message)
{
    fprintf(stderr, "rootball: error: %s\n", message);
    exit(status);
}

static void take(struct request *request, int option, const char *value)
{
    if (option == 'o')
        request->output = value;
    else if (option == 'M')
        request->depfile = value;
    else if (option == 'x')
        request->language = value;
    else if (option == 's')
        request->standard = value;
    else if (option == 'd')
        APPEND(request->declarations, value);
    else if (option == 't')
        APPEND(request->types, value);
    else if (*value)
        APPEND(request->flags, format("-%c%s", option, value));
}

static struct request read_request(int argc, char **argv)
{
    static const struct option options[] = {{"output", required_argument, NULL, 'o'},
                                            {"declare", required_argument, NULL, 'd'},
                                            {"type", required_argument, NULL, 't'},
                                            {"depfile", required_argument, NULL, 'M'},
                                            {"std", required_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    /* A compiler's -std= is a long option with one dash. */
    for (int at = 1; at < argc; at++)
        argv[at] = starts_with(argv[at], "-std=") ? format("-%s", argv[at]) : argv[at];
    struct request request = {0};
    for (int option; (option = getopt_long(argc, argv, "ho:x:I:D:U:", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        }
        if (option == '?')
            fail(EXIT_USAGE, "see 'rootball shapes --help' for the options");
        take(&request, option, optarg);
    }
    if (optind + 1 != argc)
        fail(EXIT_USAGE, "name one header, as in: rootball shapes types.h -o shapes.h");
    if (request.language && !is_one_of(request.language, "c c++"))
        fail(EXIT_USAGE, format("no language \"%s\"; -x takes c or c++", request.language));
    request.header = argv[optind];
    return request;
}

static void check_files(const struct request *request)
{
    struct stat header, output;
    if (stat(request->header, &header) != 0)
        fail(EXIT_FAILURE, format("cannot read %s: %s", request->header, strerror(errno)));
    if (!S_ISREG(header.st_mode))
        fail(EXIT_FAILURE, format("%s is not a file", request->header));
    if (request->output && stat(request->output, &output) == 0 && output.st_ino == header.st_ino &&
        output.st_dev == header.st_dev)
        fail(EXIT_FAILURE, format("the output would overwrite %s itself", request->header));
    if (strpbrk(basename(request->header), "\"\n"))
        fail(EXIT_FAILURE, format("no #include can name %s", request->header));
}

/* ---- Reading the header ---- */

static const char *write_answers(const struct request *request)
{
    struct text text = {0};
    text_add(&text, "#line 1 \"--declare\"\n");
    EACH (clauses, request->declarations) {
        if (strchr(*clauses, '\n') || !starts_with(*clauses + strspn(*clauses, " "), "shape"))
            fail(EXIT_USAGE, "--declare takes one line that names the type first, as in "
                             "'shape(struct cell: flux[0:n])'");
        text_add(&text, "#pragma rootball %s\n", *clauses);
    }
    const char *path = temporary_file(".h");
    if (!write_file(path, text.data, text.length))
        fail(EXIT_FAILURE, format("cannot write %s: %s", path, strerror(errno)));
    return path;
}

static string_list preprocessor(const struct request *request, bool is_cxx)
{
    const char *compiler = getenv(is_cxx ? "ROOTBALL_CXX" : "ROOTBALL_CC");
    string_list command = {0};
    APPEND(command, compiler && *compiler ? compiler : is_cxx ? "g++" : "gcc");
    add_words(&command, is_cxx ? "-E -w -x c++" : "-E -w -x c");
    /* Declarations are often kept from other compilers by #ifdef _OPENACC. */
    add_words(&command,
              "-D_OPENACC=" OPENACC_VERSION " -D__host__= -D__device__= -D__forceinline__=inline");
    if (request->standard)
        APPEND(command, format("-std=%s", request->standard));
    add_all(&command, &request->flags);
    APPEND(command, "-idirafter");
    APPEND(command, library_path("../include"));
    return command;
}

static string_list reading(const struct request *request, bool is_cxx, const char *answers)
{
    string_list command = preprocessor(request, is_cxx);
    APPEND(command, "-include");
    APPEND(command, request->header);
    APPEND(command, answers);
    return command;
}

static bool looks_like_cxx(const char *header)
{
    const char *suffix = strrchr(header, '.');
    return suffix && is_one_of(suffix, ".hpp .hh .hxx .h++ .H .cpp .cc .cxx .cuh .cu");
}

static bool is_cxx_header(const struct request *request, const char *answers)
{
    if (request->language)
        return equal(request->language, "c++");
    if (looks_like_cxx(request->header) || (request->standard && strstr(request->standard, "++")))
        return true;
    for (int is_cxx = 0; is_cxx <= 1; is_cxx++) {
        string_list command = reading(request, is_cxx, answers);
        command.items[1] = "-fsyntax-only";
        if (run_command(&command, NULL, "/dev/null") == 0)
            return is_cxx;
    }
    return false;
}

static struct source *preprocess(const struct request *request, bool is_cxx, const char *answers)
{
    string_list command = reading(request, is_cxx, answers);
    const char *path = temporary_file(".i");
    struct text text = {0};
    if (run_command(&command, path, NULL) != 0 || !read_file(path, &text))
        exit(EXIT_FAILURE);
    text = expand_directives(text, &command);
    return read_source(text.data, text.length, request->header);
}

static void stop_on_errors(const struct source *source)
{
    if (!source->errors)
        return;
    fputs(text_string(&source->messages), stderr);
    exit(EXIT_FAILURE);
}

/* A member whose type libclang could not read would silently be missing from its shape. */
static void check_records(struct program *program)
{
    for (unsigned at = 0; at < clang_getNumDiagnostics(program->unit); at++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(program->unit, at);
        unsigned offset = 0;
        clang_getExpansionLocation(clang_getDiagnosticLocation(diagnostic), NULL, NULL, NULL,
                                   &offset);
        bool matters = clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error &&
                       !is_system_offset(program, offset);
        EACH (function, program->functions)
            matters = matters && !span_holds(program->source, (*function)->extent, offset);
        if (matters)
            report(program->source, SEVERITY_ERROR, offset,
                   take_string(clang_getDiagnosticSpelling(diagnostic)));
        clang_disposeDiagnostic(diagnostic);
    }
}

static void read_header(struct program *program, const struct request *request)
{
    const char *answers = write_answers(request);
    program->is_cxx = is_cxx_header(request, answers);
    program->source = preprocess(request, program->is_cxx, answers);
    program->directives = parse_directives(program->source);
    stop_on_errors(program->source);
    string_list compiler = preprocessor(request, program->is_cxx), flags = dialect_flags(&compiler);
    parse_program(program, &flags);
    read_program(program);
    check_records(program);
    read_declarations(program);
    stop_on_errors(program->source);
}

/* ---- Choosing the types ---- */

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_ino == second.st_ino &&
           first.st_dev == second.st_dev;
}

static CXCursor record_called(const struct program *program, const char *name)
{
    const char *last = name + strlen(name);
    while (last > name && !strchr(" :", last[-1]))
        last--;
    EACH (record, program->records)
        if (equal(name_of(*record), last))
            return *record;
    EACH (alias, program->typedefs)
        if (equal(name_of(*alias), last) && type_of(*alias).form == FORM_RECORD)
            return clang_getTypeDeclaration(type_of(*alias).self);
    fail(EXIT_FAILURE, format("the header defines no struct or class \"%s\"", name));
}

static cursor_list choose_records(const struct program *program, const struct request *request)
{
    cursor_list chosen = {0};
    EACH (name, request->types)
        APPEND(chosen, record_called(program, *name));
    EACH (record, program->records) {
        enum CXCursorKind scope = clang_getCursorSemanticParent(*record).kind;
        const char *file = line_at(program->source, offset_of(*record))->file->name;
        if (!request->types.count && !is_system_offset(program, offset_of(*record)) &&
            is_same_file(file, request->header) && *record_key(*record) &&
            record->kind != CXCursor_UnionDecl && scope != CXCursor_FunctionDecl &&
            scope != CXCursor_CXXMethod && scope != CXCursor_ClassTemplate)
            APPEND(chosen, *record);
    }
    return chosen;
}

/* ---- Writing ---- */

static void save(const char *path, const struct text *text)
{
    if (!write_file(path, text_string(text), text->length))
        fail(EXIT_FAILURE, format("cannot write %s: %s", path, strerror(errno)));
}

static void write_depfile(const struct program *program, const struct request *request)
{
    string_list command = preprocessor(request, program->is_cxx);
    add_words(&command, "-MM -MF");
    APPEND(command, request->depfile);
    APPEND(command, "-MQ");
    APPEND(command, request->output ? request->output : "-");
    APPEND(command, request->header);
    if (run_command(&command, NULL, NULL) != 0)
        exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    argv[0] = format("rootball shapes");
    struct request request = read_request(argc, argv);
    check_files(&request);
    struct program program = {0};
    read_header(&program, &request);
    cursor_list records = choose_records(&program, &request);
    const char *shapes = generate_shapes(&program, &records);
    stop_on_errors(program.source);
    if (!*shapes)
        fprintf(stderr, "rootball: note: %s defines no struct; --type picks one that it includes\n",
                request.header);

    struct text output = {0};
    text_add(&output,
             "/* Written by `rootball shapes`. */\n#pragma once\n\n"
             "#include \"%s\"\n\n#include <rootball.h>\n%s",
             basename(request.header), shapes);
    save(request.output ? request.output : "-", &output);
    if (request.depfile)
        write_depfile(&program, &request);
    return EXIT_SUCCESS;
}
