/* The circular functions and their inverses. */

/* The sine and cosine of what is left of an angle after `quadrant` right angles. Both cost no more
 * than choosing one set of terms, and sin(x) beside cos(x) then shares all the work. */
struct turn {
    real sine, cosine;
    int quadrant;
};

INLINE struct turn turn_of(real x)
{
    const real last_of_half_pi = BY_TYPE(-1.71512451e-15f, -1.4973849048591698e-33);
    struct whole k = nearest_whole(x, (real)M_2_PI);
    real r = FMA(k.value, -HALF_PI.low, FMA(k.value, -HALF_PI.high, x));
    r = FMA(k.value, -last_of_half_pi, r);
    if (UNLIKELY(ABS(x) > BY_TYPE(0x1p16f, 0x1p30))) {
        struct large_angle angle = rootball_reduce_angle(x);
        r = (real)angle.rest;
        k.count = angle.quadrant;
    }
    real z = r * r, sine = FMA(z * r, POLYNOMIAL(sin_terms, z), r);
    return (struct turn){x == 0 ? x : sine, FMA(z, FMA(z, POLYNOMIAL(cos_terms, z), -HALF), 1),
                         k.count};
}

INLINE real sine_after(struct turn turn, unsigned right_angles)
{
    unsigned quadrant = (unsigned)turn.quadrant + right_angles;
    real value = quadrant & 1 ? turn.cosine : turn.sine;
    return quadrant & 2 ? -value : value;
}

real NAME(sin)(real x)
{
    return sine_after(turn_of(x), 0);
}

real NAME(cos)(real x)
{
    return sine_after(turn_of(x), 1);
}

void NAME(sincos)(real x, real *sine, real *cosine)
{
    struct turn turn = turn_of(x);
    *sine = sine_after(turn, 0);
    *cosine = sine_after(turn, 1);
}

real NAME(tan)(real x)
{
    struct turn turn = turn_of(x);
    bool is_odd = turn.quadrant & 1;
    return x == 0 ? x
                  : quotient(is_odd ? -turn.cosine : turn.sine, is_odd ? turn.sine : turn.cosine);
}

INLINE real right_angles_less(real count, real angle)
{
    return FMA(count, HALF_PI.high, FMA(count, HALF_PI.low, -angle));
}

/* For 0 <= x <= 1. */
INLINE real small_atan(real x)
{
    real z = x * x;
    return FMA(z * POLYNOMIAL(atan_terms, z), x, x);
}

real NAME(atan)(real x)
{
    real a = ABS(x), angle = small_atan(a > 1 ? reciprocal(MIN(a, two_to(BIAS - 2))) : a);
    return WITH_SIGN(a > 1 ? right_angles_less(1, angle) : angle, x);
}

real NAME(atan2)(real y, real x)
{
    real large = MAX(ABS(x), ABS(y)), small = MIN(ABS(x), ABS(y));
    real angle = small_atan(small == 0 ? 0 : small == large ? 1 : small / large);
    if (ABS(y) > ABS(x))
        angle = right_angles_less(1, signbit(x) ? -angle : angle);
    else if (signbit(x))
        angle = right_angles_less(2, angle);
    return isunordered(x, y) ? x + y : WITH_SIGN(angle, y);
}

/* asin(a) up to a half, and beyond that acos(a), as twice the arcsine of sqrt((1 - a) / 2). */
INLINE real nearer_arc(real a)
{
    real z = a > HALF ? FMA(a, -HALF, HALF) : a * a, s = a > HALF ? 2 * SQRT(z) : a;
    return FMA(z * POLYNOMIAL(asin_terms, z), s, s);
}

real NAME(asin)(real x)
{
    real arc = nearer_arc(ABS(x));
    return WITH_SIGN(ABS(x) > HALF ? right_angles_less(1, arc) : arc, x);
}

real NAME(acos)(real x)
{
    real arc = nearer_arc(ABS(x));
    return x > HALF    ? arc
           : x < -HALF ? right_angles_less(2, arc)
                       : right_angles_less(1, WITH_SIGN(arc, x));
}
