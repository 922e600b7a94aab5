#include <stdio.h>
#define EXPECT(condition) ((condition) ? 0 : printf("line %d: not %s\n", __LINE__, #condition))

// With PARENTHESES, each lvalue has them, as in a macro. That must change no result.
#ifdef PARENTHESES
#define L(lvalue) ((lvalue))
#else
#define L(lvalue) lvalue
#endif
