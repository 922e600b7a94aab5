// Both files put this table in the GPU's image.
struct Lattice {
    static constexpr double weights[3] = {0.25, 0.5, 0.25};
};

inline double weight(int i) { return Lattice::weights[i % 3]; }

double other_sum();
