#!/usr/bin/env bats
# What --info says of each loop's schedule, and the warnings about loops that end up on one thread.
load common

# kernel BODY: a program whose one function has BODY, built with --info.
kernel() {
    printf '%s\n' '#include <complex.h>' '#include <math.h>' \
        'double f(double *a, double *b, int *index, int n, int m) { double sum = 0;' "$@" \
        'return sum; }' 'int main(void) {}' >k.c
    run -0 cc --info -O2 k.c -o k -lm
}

@test "a nest under kernels is parallel if its arrays prove apart, and its reduction is found" {
    kernel '#pragma acc kernels' 'for (int j = 0; j < n; j++)' \
        'for (int i = 0; i < m; i++) sum = fmax(sum, a[j * m + i] = cabs(b[i] * I * (1 + b[j] * I)));'
    says "k.c:5:1: note: loop is parallel, over gangs and vector lanes; reduction(max:sum); if the launch finds that 'a' is apart from 'b'"
    says "k.c:6:1: note: loop is parallel, over gangs and vector lanes, as one with the loop around it"
}

@test "a scalar stays in a register if the kernel uses its pointers only as arrays" {
    kernel 'extern double *load(double *top), scratch; double top, *x = load(&top);' '#pragma acc kernels' \
        'for (int i = 0; i < n; i++) { scratch = x[i]; top = fmax(top, scratch); }' \
        'return top; } double scratch; double *load(double *top) { static double *kept; kept = top; return __builtin_malloc(*top); }' \
        'double g(double sum) {'
    says "k.c:6:1: note: loop is parallel, over gangs and vector lanes; reduction(max:top)"
}

@test "a global scalar that a helper reads is no element of the array that the loop stores to" {
    kernel 'return 0; } double now; static double source(void) { return now; } double g(double *a, int n, double sum) {' \
        '#pragma acc kernels' 'for (int i = 0; i < n; i++) a[i] = source();' \
        '#pragma acc kernels' 'for (int i = 0; i < n; i++) if (!i) a[i] = source() + 1; else sum += source();'
    says "k.c:6:1: note: loop is parallel"
    says "k.c:8:1: note: loop runs in order: 'a' may overlap 'now'"
}

@test "an inner loop with statements after it gets lanes" {
    kernel '#pragma acc parallel loop' 'for (int i = 0; i < n; i++) { double row = 0;' \
        '#pragma acc loop reduction(+:row)' 'for (int k = index[i]; k < index[i + 1]; k++) row += b[k];' 'a[i] = row; }'
    says "k.c:5:1: note: loop is parallel, over gangs"
    says "k.c:7:1: note: loop is parallel, over vector lanes, where the trip counts favour it; reduction(+:row)"
}

@test "each kind of dependence is named, with a warning that one thread runs the construct" {
    local loop reason
    while IFS='|' read -r loop reason; do
        kernel '#pragma acc kernels' "for (int i = 1; i < n; i++) $loop"
        says "note: loop runs in order: $reason"
        says "warning: the whole construct runs on one thread"
    done <<'END'
a[i] += a[i - 1];|one iteration reads an element of 'a' that another writes
a[index[i]] += 1;|two iterations may use the same element of 'a'
a[i] = sum += b[i];|'sum' carries a value from one iteration to the next
if (a[i] < 0) break; else b[i] = 0;|it can end early
END
}

@test "a directive on the inner loop alone earns a warning" {
    kernel '#pragma acc parallel' 'for (int j = 0; j < n; j++)' '#pragma acc loop' 'for (int i = 0; i < m; i++) a[i] += j;'
    says "k.c:5:1: warning: this loop has no directive, but the loop at line 7 in it has one"
}

@test "a launch finds the rows of tables apart, and warns where they are not" {
    # shellcheck disable=SC2154 # common.bash sets it
    cc -O2 "$cases/schedule/tables.c" -o tables
    run -0 ./tables only-apart
    [[ $output == "done" ]]
    run -0 ./tables
    says "a loop of this construct runs on one thread, because 'to[]' overlaps 'from[]'"
}

@test "alloca in a loop that runs in order is refused, since its blocks would share one place" {
    printf '%s\n' 'int main(int n, char **v) { int *rows[4], sum = 0;' '#pragma acc serial copy(sum) private(rows)' \
        '{ for (int i = 0; i < 4; i++) *(rows[i] = __builtin_alloca(4 * n)) = i;' 'sum = *rows[n]; } return sum; }' >k.c
    run -1 cc -O2 k.c -o k
    says "k.c:3:"
    says "error: a kernel cannot call alloca in a loop that runs in order"
}

@test "a maximum that is kept by a comparison is a reduction" {
    kernel '#pragma acc kernels' 'for (int i = 0; i < n; i++) if (a[i] > sum) sum = a[i];'
    says "k.c:5:1: note: loop is parallel, over gangs and vector lanes; reduction(max:sum)"
}
