// Globals and literals of a file with no directive, in a program with no symbols.
// flags: -s
#include "span.h"
#include <wchar.h>

long first[8] = { 1 }, second[8] = { 2 };
static long zeroed[5000];
static const char table[] = { 1, 0, 2, 0, 0, 3 };

int main(void)
{
    try_span("a global", first, 8);
    try_span("its neighbour", second, 8);
    try_span("a static with no initializer", zeroed, 5000);
    try_text("a table with null bytes", table, sizeof table);
    try_text("a literal with null bytes", "\1\0\2\0\3", 5);
    try_text("a wide literal", (const char *)L"wide", 4 * sizeof(wchar_t));
    return 0;
}
// A sanitizer's build tries only the first mode, and AddressSanitizer lays out memory its own way.
// modes: check sim gpu
