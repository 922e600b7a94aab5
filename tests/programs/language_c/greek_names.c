// Names outside ASCII, in declarations, clauses and kernels.
#include <stdio.h>
#include <stdlib.h>

struct gaz { int n; double *ρ; };
#pragma rootball shape(struct gaz: ρ[1:n])

int main(void)
{
    struct gaz état = {4, (double *)calloc(5, sizeof(double))};
    double Σ = 0, τ[1], *Ω = calloc(5, sizeof *Ω);
#pragma acc parallel loop copy(état, Ω[1:4]) private(τ) reduction(+:Σ)
    for (int i = 1; i <= état.n; i++) {
        τ[0] = i * i;
        Σ += Ω[i] = état.ρ[i] = τ[0];
    }
    printf("%g %g %g \U000003c1\n", Σ, Ω[4], état.ρ[3]);
    return 0;
}
