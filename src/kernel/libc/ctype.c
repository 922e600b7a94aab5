/* <ctype.h> in the "C" locale. glibc's macros index tables, from -128 to 255. */
#define __NO_CTYPE
#include <ctype.h>
#include <stdint.h>

#define WITHIN(c, first, last) ((c) >= (first) && (c) <= (last))
#define IS_UPPER(c) WITHIN(c, 'A', 'Z')
#define IS_LOWER(c) WITHIN(c, 'a', 'z')
#define IS_DIGIT(c) WITHIN(c, '0', '9')
#define IS_ALNUM(c) (IS_UPPER(c) || IS_LOWER(c) || IS_DIGIT(c))
#define CLASSES(c)                                                                                 \
    (IS_UPPER(c) * (_ISupper | _ISalpha) | IS_LOWER(c) * (_ISlower | _ISalpha) |                   \
     IS_DIGIT(c) * (_ISdigit | _ISxdigit) | WITHIN((c) | 32, 'a', 'f') * _ISxdigit |               \
     (IS_ALNUM(c) ? _ISalnum : WITHIN(c, '!', '~') * _ISpunct) | WITHIN(c, '!', '~') * _ISgraph |  \
     WITHIN(c, ' ', '~') * _ISprint | ((c) == ' ' || WITHIN(c, '\t', '\r')) * _ISspace |           \
     ((c) == ' ' || (c) == '\t') * _ISblank | (WITHIN(c, 0, 31) || (c) == 127) * _IScntrl)

/* A negative char stands for its byte, but for EOF. */
#define BYTE(c) (WITHIN(c, -128, -2) ? (c) + 256 : (c))
#define LOWER(c) (IS_UPPER(c) ? (c) + 32 : BYTE(c))
#define UPPER(c) (IS_LOWER(c) ? (c)-32 : BYTE(c))

#define FOUR(f, c) f(c), f((c) + 1), f((c) + 2), f((c) + 3)
#define SIXTEEN(f, c) FOUR(f, c), FOUR(f, (c) + 4), FOUR(f, (c) + 8), FOUR(f, (c) + 12)
#define SIXTY_FOUR(f, c)                                                                           \
    SIXTEEN(f, c), SIXTEEN(f, (c) + 16), SIXTEEN(f, (c) + 32), SIXTEEN(f, (c) + 48)
#define TABLE(type, name, f)                                                                       \
    const type **name(void)                                                                        \
    {                                                                                              \
        static const type table[] = {SIXTY_FOUR(f, -128), SIXTY_FOUR(f, -64), SIXTY_FOUR(f, 0),    \
                                     SIXTY_FOUR(f, 64),   SIXTY_FOUR(f, 128), SIXTY_FOUR(f, 192)}; \
        static const type *const at_zero = table + 128;                                            \
        return (const type **)&at_zero;                                                            \
    }
TABLE(unsigned short, __ctype_b_loc, CLASSES)
TABLE(int32_t, __ctype_tolower_loc, LOWER)
TABLE(int32_t, __ctype_toupper_loc, UPPER)

#define CLASS(name)                                                                                \
    int is##name(int c)                                                                            \
    {                                                                                              \
        return (*__ctype_b_loc())[c] & _IS##name;                                                  \
    }
CLASS(alnum)
CLASS(alpha)
CLASS(blank)
CLASS(cntrl)
CLASS(digit)
CLASS(graph)
CLASS(lower)
CLASS(print)
CLASS(punct)
CLASS(space)
CLASS(upper)
CLASS(xdigit)

int tolower(int c)
{
    return LOWER(c);
}

int toupper(int c)
{
    return UPPER(c);
}
