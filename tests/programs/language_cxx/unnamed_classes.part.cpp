#include "unnamed_classes.h"

namespace {
struct Padding { long unused = 0; };
struct Hidden : Padding, Tagged { double *values = new double[2]{11, 12}; };
}

Tagged *make_hidden() { return new Hidden; }

double read_hidden(const Tagged *tagged) { return static_cast<const Hidden *>(tagged)->values[1]; }

namespace {
struct Tabulated : Law {
    double *table = new double[2]{13, 14};
    double at(int i) const override { return table[i]; }
};
}

Law *make_law() { return new Tabulated; }
