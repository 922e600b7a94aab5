/* generate_program SEED prints a correct OpenACC program that manages nested data by hand.
 *
 * A model of the standard's present table keeps every step legal and its result defined. The host's
 * and the device's values are made to differ all the time, and members that the program has not put
 * on the device are changed and freed behind their struct's back: any byte that inference moves
 * where the standard would not shows in the output. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { BOXES = 3, MEMBERS = 2, LENGTH = 24, STEPS = 90, MAX_DEPTH = 2 };

struct array {
    int first, count; /* the section that is present */
    int dynamic, structured;
    bool attached; /* by the directive that holds its one dynamic count */
};

struct box {
    bool present, has_stale_pointer;
    struct array arrays[MEMBERS];
};

struct choice {
    struct box *box;
    struct array *array;
    char box_name[8], member[16], alias[8];
};

static struct box boxes[BOXES];
static unsigned seed;

static int below(int limit)
{
    return rand_r(&seed) % limit;
}

static bool is_present(const struct array *array)
{
    return array->dynamic || array->structured;
}

static void choose_section(struct array *array)
{
    if (is_present(array))
        return;
    array->first = below(2) ? 0 : below(LENGTH / 2);
    array->count = below(2) ? LENGTH - array->first : 1 + below(LENGTH - array->first);
}

static void print_loop(const char *array, int first, int count, bool reads)
{
    printf("for (int i = %d; i < %d; i++) ", first, first + count);
    if (reads)
        printf("%s[i] = %s[i] * 3 + %d;\n", array, array, below(100));
    else
        printf("%s[i] = i + %d;\n", array, below(100));
}

static void enter_or_exit_box(const struct choice *c)
{
    struct box *box = c->box;
    if (!box->present) {
        printf("#pragma acc enter data copyin(%s[0:1])\n", c->box_name);
        box->present = true;
        box->has_stale_pointer = false;
    } else if (!box->arrays[0].attached && !box->arrays[1].attached) {
        printf("#pragma acc exit data %s(%s[0:1]) finalize\n",
               box->has_stale_pointer || below(2) ? "delete" : "copyout", c->box_name);
        box->present = false;
    }
}

static void enter_or_exit_member(const struct choice *c)
{
    struct array *a = c->array;
    if (a->attached) {
        printf("#pragma acc exit data %s(%s[%d:%d])\n", below(2) ? "copyout" : "delete", c->member,
               a->first, a->count);
        a->attached = false;
        a->dynamic = 0;
    } else if (c->box->present && !a->dynamic) {
        choose_section(a);
        printf("#pragma acc enter data copyin(%s[%d:%d])\n", c->member, a->first, a->count);
        a->attached = true;
        a->dynamic = 1;
    }
}

static void enter_alias(const struct choice *c)
{
    struct array *a = c->array;
    if (a->attached)
        return;
    choose_section(a);
    const bool creates = below(3) == 0;
    if (below(2))
        printf("#pragma acc enter data %s(%s[%d:%d])\n", creates ? "create" : "copyin", c->alias,
               a->first, a->count);
    else
        printf("acc_%s(%s + %d, %d * sizeof(unsigned));\n", creates ? "create" : "copyin", c->alias,
               a->first, a->count);
    if (creates && !is_present(a)) {
        printf("#pragma acc parallel loop present(%s[%d:%d])\n", c->alias, a->first, a->count);
        print_loop(c->alias, a->first, a->count, false);
    }
    a->dynamic++;
}

static void exit_alias(const struct choice *c)
{
    struct array *a = c->array;
    if (a->attached || !a->dynamic)
        return;
    const char *verb = below(2) ? "copyout" : "delete";
    const bool finalize = below(4) == 0;
    if (below(2))
        printf("#pragma acc exit data %s(%s[%d:%d])%s\n", verb, c->alias, a->first, a->count,
               finalize ? " finalize" : "");
    else
        printf("acc_%s%s(%s + %d, %d * sizeof(unsigned));\n", verb, finalize ? "_finalize" : "",
               c->alias, a->first, a->count);
    a->dynamic = finalize ? 0 : a->dynamic - 1;
}

static void run_kernel(const struct choice *c)
{
    static const char *const clauses[] = {"copy", "copyin", "copyout", "create"};
    struct array *a = c->array;
    const int clause = below(4);
    const bool queued = below(4) == 0;
    choose_section(a);
    if (a->attached && below(3)) {
        printf("#pragma acc parallel loop present(%s[0:1])%s\n", c->box_name,
               queued ? " async(1)" : "");
        print_loop(c->member, a->first, a->count, true);
    } else {
        printf("#pragma acc parallel loop %s(%s[%d:%d]) if(%d)%s\n", clauses[clause], c->alias,
               a->first, a->count, below(8) > 0, queued ? " async(1)" : "");
        print_loop(c->alias, a->first, a->count, clause < 2 || is_present(a));
    }
    if (queued)
        puts("#pragma acc wait(1)");
}

static void use_tag(const struct choice *c)
{
    if (!c->box->present)
        return;
    printf("#pragma acc serial present(%s[0:1])\n%s->tag += %d;\n", c->box_name, c->box_name,
           below(9));
    if (below(2))
        printf("#pragma acc update %s(%s->tag)\n", below(2) ? "self" : "device", c->box_name);
}

static void update(const struct choice *c)
{
    const struct array *a = c->array;
    if (!is_present(a))
        return;
    const int skip = below(a->count);
    printf("#pragma acc update %s(%s[%d:%d])\n", below(2) ? "self" : "device",
           a->attached && below(2) ? c->member : c->alias, a->first + skip,
           1 + below(a->count - skip));
}

static void change_on_host(const struct choice *c)
{
    if (!is_present(c->array) && below(3) == 0) {
        printf("free(%s);\n%s = %s = fresh(%d);\n", c->alias, c->alias, c->member, below(100));
        c->box->has_stale_pointer = true;
    } else {
        print_loop(c->alias, 0, LENGTH, true);
    }
}

static void print_steps(int count, int depth);

static void print_region(const struct choice *c, int depth)
{
    struct array *a = c->array;
    choose_section(a);
    printf("#pragma acc data %s(%s[%d:%d])\n{\n", below(2) ? "copy" : "copyin", c->alias, a->first,
           a->count);
    a->structured++;
    print_steps(1 + below(8), depth + 1);
    a->structured--;
    puts("}");
}

static void print_steps(int count, int depth)
{
    static void (*const steps[])(const struct choice *) = {
        enter_or_exit_box, enter_or_exit_member, enter_or_exit_member, enter_alias, exit_alias,
        exit_alias,        run_kernel,           run_kernel,           use_tag,     update,
        change_on_host,    change_on_host};
    for (int i = 0; i < count; i++) {
        const int b = below(BOXES);
        const int m = below(MEMBERS);
        struct choice c = {.box = &boxes[b], .array = &boxes[b].arrays[m]};
        snprintf(c.box_name, sizeof c.box_name, "box%d", b);
        snprintf(c.member, sizeof c.member, "box%d->%c", b, 'a' + m);
        snprintf(c.alias, sizeof c.alias, "%c%d", 'a' + m, b);
        if (depth < MAX_DEPTH && below(20) == 0)
            print_region(&c, depth);
        else
            steps[below(sizeof steps / sizeof *steps)](&c);
        printf("show(__LINE__, %s);\n", c.box_name);
    }
}

static const char prelude[] =
    "#include <openacc.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
    "struct box { unsigned tag; unsigned *a, *b; };\n"
    "static struct box global_box;\n"
    "static unsigned *fresh(unsigned value) {\n"
    "  unsigned *p = malloc(LENGTH * sizeof *p);\n"
    "  for (int i = 0; i < LENGTH; i++) p[i] = value + i;\n"
    "  return p;\n}\n"
    "static void show(int line, struct box *box) {\n"
    "  unsigned a = 0, b = 0, there = 0;\n"
    "  for (int i = 0; i < LENGTH; i++) {\n"
    "    a = a * 31 + box->a[i], b = b * 31 + box->b[i];\n"
    "    there += !!acc_is_present(box->a + i, 4) + 100 * !!acc_is_present(box->b + i, 4);\n  }\n"
    "  printf(\"%d: %u %u %u %u\\n\", line, box->tag, a, b, there);\n}\n"
    "int main(void) {\n"
    "struct box local_box = {0}, *box0 = &local_box, *box1 = &global_box;\n"
    "struct box *box2 = calloc(1, sizeof *box2);\n";

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: generate_program SEED\n", stderr);
        return 2;
    }
    seed = (unsigned)strtoul(argv[1], NULL, 10);
    printf("#define LENGTH %d\n%s", LENGTH, prelude);
    for (int b = 0; b < BOXES; b++)
        printf("unsigned *a%d = box%d->a = fresh(%d), *b%d = box%d->b = fresh(%d);\n", b, b, b, b,
               b, b + 50);
    print_steps(STEPS, 0);
    for (int b = 0; b < BOXES; b++)
        printf("show(0, box%d);\nfree(a%d), free(b%d);\n", b, b, b);
    puts("free(box2);\nreturn 0;\n}");
    return 0;
}
