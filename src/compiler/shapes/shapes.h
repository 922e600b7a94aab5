/* Shapes from types. They are the functions that rootball.h's macros make by hand.
 *
 * In C, libclang knows each operand's type, and a shape is written for it by byte offsets, so that
 * local and unnamed structs need no name. In C++ only g++ knows the types in a template, so each
 * class gets a member function that lists its members, and templates do the rest. */
#ifndef ROOTBALL_COMPILER_SHAPES_SHAPES_H
#define ROOTBALL_COMPILER_SHAPES_SHAPES_H

#include "compiler/analysis/declarations.h"
#include "compiler/analysis/program.h"
#include "compiler/shapes/generated.h"

/* Each gives an expression, valid at the token `place`, about an object of type `type` that the
 * user's code could write as `object` there. A shape is "0" for data with no pointers. */
const char *shape_expression(struct program *program, struct type type, const char *object);
const char *size_expression(struct program *program, struct type type, const char *object,
                            size_t place);

/* ---- shapes_c.c ---- */

const char *c_shape_of(struct program *program, struct type type);

/* Rows for the unit's table of types, which serve units where a struct is incomplete. */
string_list c_exported_types(struct program *program);

/* Statements for the unit's constructor. */
const char *c_cast_registrations(struct program *program);

/* ---- shapes_cxx.c, and the files of cxx.h ---- */

/* Whether clang, and not GCC, compiles the host's text. */
bool is_for_clang(const struct source *source);

/* Adds the member functions, and returns the templates that go at the end of the unit. */
const char *write_cxx_shapes(struct program *program);

/* Returns what goes after those, and adds an expression for each row of the unit's table of types.
 */
const char *write_cxx_types(struct program *program, string_list *rows);

/* ---- closures.c ---- */

/* The start of a call that must go around the lambda whose `[` is at `open`, or NULL. `implied` is
 * what has taken the place of its capture default. */
const char *describe_closure(struct program *program, size_t open, string_list implied);

/* ---- shapes.c: for both ---- */

/* A statement that visits, and returns `failure` if the walk says so. */
struct visit {
    const char *text, *kind, *size;
    const char *where, *first, *count, *shape;
    size_t offset;      /* of the member's declaration */
    const char *member; /* its key; NULL for a table's row */
    const char *hints;  /* of a C pointer, as from hints_of() */
};

const char *visit_statement(const struct program *program, struct visit visit);

/* One level of a declared member: what `member`, then `member[0]` and so on, point at. */
struct level {
    const char *first, *count, *size, *shape;
    const char *is_const, *is_pointer; /* expressions */
};

/* The statements for a member with declared bounds, at the address `where`. */
char *declared_visits(const struct program *program, CXCursor field, const char *where,
                      const struct level *levels, size_t count);

/* An expression: whether a pointer member means one object, although its allocation may be larger.
 * That holds if its target's type is embedded in some struct, and no device code indexes the
 * member; or if it is a node of a list or tree, and no device code indexes any pointer to that
 * type. */
const char *one_object_test(struct program *program, CXCursor field);

/* ROOTBALL_ACC_HINT_EMBEDDED, if that holds of the member. */
unsigned embedding_hint(struct program *program, CXCursor field);

/* An expression: whether a struct that ends in data[1] may be longer than its type. It is, unless
 * device code steps from one to the next. */
const char *spare_room_test(struct program *program, struct type type);

/* Statements that visit the elements of such a last member that lie beyond its type, in `object`.
 * `visit` has the member's place, and the size and shape of an element. */
const char *visit_spare_room(struct program *program, CXCursor field, const char *object,
                             struct visit visit);

/* Wraps the statements that visit a member, so that they run with its hints, if it has any. */
const char *with_hints(const char *hints, const char *statements);

const char *as_input(const struct declaration *declaration, const char *statements);

#endif
