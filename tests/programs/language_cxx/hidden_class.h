namespace physics {
class Model {
    struct Data;
    Data *data;

public:
    Model();
#pragma acc routine seq
    double at(int i) const;
};
}
