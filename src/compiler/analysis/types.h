/* What the wrapper needs to know of a type or a cursor, in fewer words than libclang's. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_TYPES_H
#define ROOTBALL_COMPILER_ANALYSIS_TYPES_H

#include "compiler/syntax/source.h"

#include <clang-c/Index.h>

enum form {
    FORM_SCALAR, /* also void, and pointers to functions */
    FORM_POINTER,
    FORM_ARRAY,
    FORM_RECORD,
    FORM_UNKNOWN /* depends on a template's argument: g++ decides, for each instance */
};

/* Typedefs and references are looked through. */
struct type {
    enum form form;
    CXType self;
    CXType element; /* of a pointer or an array */
    bool is_const;  /* an array is, if its elements are */
};

struct type classify(CXType given);

/* Of a variable or an expression. A parameter that is written as an array is a pointer. */
struct type type_of(CXCursor cursor);

struct type element_of(struct type type);

/* What an array holds below all of its dimensions; any other type itself. */
struct type innermost(struct type type);
size_t array_rank(struct type type);

bool is_reference(CXType type);
bool is_void(struct type type);
bool is_flexible(struct type type);
bool is_variably_modified(struct type type);

typedef LIST(CXCursor) cursor_list;

cursor_list children_of(CXCursor cursor);

/* A record's fields, or a template's, with those of its anonymous structs and unions. */
cursor_list fields_of(CXCursor record);

/* The same for a template's instance too, whose members then have their real types. */
cursor_list members_of(CXCursor record);

/* For an instance, those that its template spells. */
cursor_list bases_of(CXCursor record);

/* The template, for an instance whose parts libclang does not show; else the record itself. */
CXCursor pattern_of(CXCursor record);

CXCursor definition_of(struct type type);

/* "vector" for a std::vector, also in a template; "" for a type that is not the library's. */
const char *standard_name(struct type type);

/* Whether `test` holds for some member of the class, or of its bases and members at any depth. */
bool has_member(struct type type, bool (*test)(CXCursor field));

/* Whether the type is const, and has no mutable member. */
bool is_immutable(struct type type);

/* The first of a template's. */
struct type argument_of(struct type type);

/* The record that a field is named in, past anonymous ones. */
CXCursor owner_of(CXCursor field);

/* "cell" and "cell.flux": the same in every unit, in C and C++, and for all of a template. */
const char *record_key(CXCursor record);
const char *member_key(CXCursor field);

const char *take_string(CXString string);
const char *name_of(CXCursor cursor);

/* The same text for all declarations of one thing, and for no other. */
const char *identity_of(CXCursor declaration);

/* Where a declaration's name is. An instance of a template is where the template is. */
size_t offset_of(CXCursor cursor);
struct span span_of(const struct source *source, CXCursor cursor);

bool is_record(CXCursor cursor);
bool is_function(CXCursor cursor);
bool is_in_std(CXCursor declaration);

/* Past parentheses and implicit conversions. */
CXCursor unwrapped(CXCursor expression);

bool is_cast(CXCursor cursor);

/* The last child, unwrapped, such as a cast's operand; or a null cursor. */
CXCursor last_part(CXCursor cursor);

/* Past explicit conversions too. */
CXCursor without_casts(CXCursor expression);

/* The data member that the expression names, or a null cursor. */
CXCursor field_of(CXCursor expression);

#endif
