// Kernels read and change the characters of short and long strings, through a static table.
#include <cstdio>
#include <string>
#include <vector>

struct Read {
    std::string name, bases;
    int score;
    static const int worth[2];
    static int worth_of(bool matches) { return worth[matches]; }
};
const int Read::worth[2] = {1, 10};

int main()
{
    std::vector<Read> reads{{"a", "ACGTGG", 0}, {"b", std::string(25, 'G') + "A", 0}, {"c", "", 0}};
    std::vector<std::string> labels{"ab", std::string(20, 'x'), "q"};
    const std::string wanted = "GA";
    #pragma acc data copy(reads, labels)
    {
        reads[0].name = std::string(20, 'n');
        #pragma acc parallel loop
        for (auto read = reads.begin(); read != reads.end(); ++read)
            for (char &base : read->bases) {
                read->score += Read::worth_of(base == wanted[0]);
                base |= 32;
            }
        #pragma acc update self(reads)
        reads[0].bases += std::string(20, 'T');
        reads[1].bases = "CA";
        reads[1].bases.shrink_to_fit();
        #pragma acc update device(reads)
        #pragma acc parallel loop
        for (int i = 0; i < 3; i++)
            labels[i].back() = reads[i].bases.empty() ? '-' : reads[i].bases.at(reads[i].bases.size() - 1);
    }
    int found = 0;
    #pragma acc parallel loop reduction(+:found)
    for (int i = 0; i < 3; i++) {
        std::string both = labels[i] + " is long enough for the heap, " + wanted;
        found += both.find("GA") + (labels[i] == "-");
    }
    std::printf("%d\n", found);
    for (int i = 0; i < 3; i++)
        std::printf("%s %s %d %s\n", reads[i].name.c_str(), reads[i].bases.c_str(), reads[i].score, labels[i].c_str());
}
