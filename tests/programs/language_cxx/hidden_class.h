namespace physics {
template <class T> struct Table;
Table<float> *make_table();
#pragma acc routine seq
float look_up(const Table<float> *table, int i);

class Model {
    struct Data;
    Data *data;

public:
    Model();
#pragma acc routine seq
    double at(int i) const;
};
}
