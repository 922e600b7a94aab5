struct Tagged { int tag = 0; };

Tagged *make_hidden();

#pragma acc routine seq
double read_hidden(const Tagged *tagged);

struct Law {
    virtual double at(int i) const = 0;
};

Law *make_law();
