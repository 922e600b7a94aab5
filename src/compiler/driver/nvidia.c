/* The options of NVIDIA's and PGI's compilers, as one table. Each does the same job here, or has no
 * effect on results and is passed over, or is refused by name with what to do.
 *
 * An option with a list of values, such as -gpu=cc90,managed, is looked up once for each value. */
#include "compiler/driver/driver.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum action {
    SAME,        /* the row's words do the job; with none, it is passed over */
    REFUSE,      /* the row's words say what to do */
    USE_GPU,     /* the three places where kernels may run */
    USE_MANAGED, /* ... */
    USE_CORES,   /* ... */
    CAPABILITY,  /* the value ends in the number of a GPU */
    PROCESSOR,   /* the value is a name that -march knows */
    LIBRARY,     /* the row's words go after the objects */
    TOOLKIT      /* CUDA's headers and runtime, and the libraries of the row's words */
};

struct row {
    const char *options;
    const char *values; /* patterns as for file names. "-" stands for none. */
    enum action action;
    const char *words;
};

#define GPU_OPTIONS "-gpu -ta -Mcuda -cuda"

/* The first row that fits holds. */
static const struct row rows[] = {
    {"-acc", "- gpu", USE_GPU, ""},
    {"-acc -ta", "multicore host", USE_CORES, ""},
    {"-acc",
     "strict verystrict legacy autopar noautopar routineseq noroutineseq sync wait nowait "
     "required norequired",
     SAME, ""},
    {"-noacc", "-", REFUSE, "build with plain gcc, or run with ACC_DEVICE_TYPE=host"},
    {"-target", "gpu", USE_GPU, ""},
    {"-target", "multicore", USE_CORES, ""},
    {"-ta", "tesla nvidia", USE_GPU, ""},
    {"-ta", "radeon", REFUSE, "only NVIDIA's GPUs are supported; use -ta=tesla"},

    {GPU_OPTIONS, "cc[0-9][0-9] cc[0-9][0-9][0-9a] sm_[0-9][0-9] sm_[0-9][0-9][0-9a]", CAPABILITY,
     ""},
    {GPU_OPTIONS, "managed mem:managed", USE_MANAGED, ""},
    {GPU_OPTIONS, "unified mem:unified", REFUSE,
     "use -gpu=mem:managed, under which locals and globals are copied as they are needed"},
    {GPU_OPTIONS, "fastmath", SAME, "--fast-kernel-math"},
    {GPU_OPTIONS, "lineinfo debug", SAME, "-g"},
    {GPU_OPTIONS, "keep keepptx keepgpu keepbin", SAME, "-save-temps"},
    {GPU_OPTIONS, "nofma", SAME, "-ffp-contract=off"},
    {GPU_OPTIONS, "flushz", REFUSE,
     "leave it out: kernels keep subnormal numbers, as the host does"},
    {GPU_OPTIONS, "autocompare redundant", REFUSE, "build with --check, which finds stale data"},
    {GPU_OPTIONS, "zeroinit", REFUSE, "write create(zero: ...) where device memory must be zero"},
    {GPU_OPTIONS,
     "ccall ccall-major ccnative cc[0-9]x cc[0-9]+ fermi* kepler* maxwell* pascal* volta* "
     "cuda[0-9]* "
     "[0-9].[0-9] [0-9][0-9].[0-9] deepcopy time pinned pin mem:separate separate nomanaged "
     "nounified "
     "*managedalloc *pinnedalloc rdc nordc fma noflushz nolineinfo nodebug llvm nollvm lto nolto "
     "maxregcount:* loadcache:* stacklimit:* tripcount:* O[0-3] unroll nounroll ptxinfo safecache "
     "autocollapse noautocollapse implicitsections noimplicitsections beta nvvm-latest",
     SAME, ""},

    {"-cuda -Mcuda -cudalib -Mcudalib", "-", TOOLKIT, ""},
    {"-cudalib -Mcudalib", "cublas", TOOLKIT, "-lcublas -lcublasLt"},
    {"-cudalib -Mcudalib", "cufft", TOOLKIT, "-lcufft"},
    {"-cudalib -Mcudalib", "cufftw", TOOLKIT, "-lcufftw -lcufft"},
    {"-cudalib -Mcudalib", "curand", TOOLKIT, "-lcurand"},
    {"-cudalib -Mcudalib", "cusolver", TOOLKIT, "-lcusolver"},
    {"-cudalib -Mcudalib", "cusparse", TOOLKIT, "-lcusparse"},
    {"-cudalib -Mcudalib", "cutensor", TOOLKIT, "-lcutensor"},
    {"-cudalib -Mcudalib", "nccl", TOOLKIT, "-lnccl"},
    {"-cudalib -Mcudalib", "nvtx3", TOOLKIT, "-ldl"},

    {"-Minfo", "- acc accel all", SAME, "--info"},
    {"-Minfo -Mneginfo -Minform -Minline -Mnoinline -Mautoinline -Mnoautoinline -Mipa -Mnoipa "
     "-Mvect "
     "-Mnovect -Munroll -Mnounroll -Mlre -Mnolre -Mpre -Mprefetch -Mnoprefetch -Mcache_align "
     "-Msafeptr -Mfprelaxed -Mnofprelaxed -Mfpapprox -Mnofpapprox -Mnoflushz -Mnodaz -Mfma -Mllvm "
     "-Mnollvm -Mprof -Mnoframe -Mlarge_arrays -Mnouniform -Mm128 -Mpreprocess -Mfcon -Kieee "
     "-Knoieee -traceback -notraceback -nomp -Mnoopenmp -Msmart -Msmartalloc -Mdse -Mnoidiom "
     "-Mmovnt -Mnontemporal -Mscalarsse -Mdepchk -Mnodepchk -Mzerotrip -Mchkstk -Mlist -Manno "
     "-nvmalloc -acclibs -static-nvidia -Bstatic_pgi --gnu_extensions --diag_suppress "
     "--diag_warning --diag_error --display_error_number",
     "*", SAME, ""},
    {"-fast -fastsse", "-", SAME, "-O2"},
    {"-Kpic -KPIC", "-", SAME, "-fPIC"},
    {"-V", "-", SAME, "--version"},
    {"-alias", "ansi", SAME, "-fstrict-aliasing"},
    {"-alias", "traditional", SAME, "-fno-strict-aliasing"},
    {"-rpath", "-", REFUSE, "write -Wl,-rpath,FOLDER"},
    {"-gopt", "-", SAME, "-g"},
    {"-Mframe", "-", SAME, "-fno-omit-frame-pointer"},
    {"-Mnofma", "-", SAME, "-ffp-contract=off"},
    {"-Mkeepasm", "-", SAME, "-save-temps"},
    {"-Mnobuiltin", "-", SAME, "-fno-builtin"},
    {"-Muchar", "-", SAME, "-funsigned-char"},
    {"-Mschar", "-", SAME, "-fsigned-char"},
    {"--no_exceptions", "-", SAME, "-fno-exceptions"},
    {"-c++libs -pgc++libs", "-", LIBRARY, "-lstdc++"},
    {"-fortranlibs -pgf90libs -pgf77libs -cudaforlibs", "-", REFUSE,
     "compile the Fortran with gfortran, and link with -lgfortran"},
    {"-Mflushz -Mdaz", "-", REFUSE, "link with -ffast-math to flush subnormal numbers on the host"},
    {"-Mbounds", "-", REFUSE, "use --check, or -fsanitize=bounds"},
    {"-Mconcur", "*", REFUSE, "put the loops in `#pragma acc kernels`, and use -acc=multicore"},
    {"-Ktrap", "*", REFUSE, "call feenableexcept as the program starts"},
    {"-stdpar", "*", REFUSE, "write the parallel algorithms as loops with directives"},
    {"-mp", "gpu", REFUSE, "OpenMP runs on the host alone; use -mp, and OpenACC for the GPU"},
    {"-mp", "*", SAME, "-fopenmp"},
    {"-c89", "-", SAME, "-std=gnu89"},
    {"-c99 -c9x", "-", SAME, "-std=gnu99"},
    {"-c11 -c1x", "-", SAME, "-std=gnu11"},
    {"-c17 -c18", "-", SAME, "-std=gnu17"},
    {"--c++11", "-", SAME, "-std=gnu++11"},
    {"--c++14", "-", SAME, "-std=gnu++14"},
    {"--c++17", "-", SAME, "-std=gnu++17"},
    {"--c++20", "-", SAME, "-std=gnu++20"},
    {"--c++23", "-", SAME, "-std=gnu++23"},

    {"-tp", "px x64", SAME, ""},
    {"-tp", "host native", SAME, "-march=native"},
    {"-tp", "zen", SAME, "-march=znver1"},
    {"-tp", "zen2", SAME, "-march=znver2"},
    {"-tp", "zen3", SAME, "-march=znver3"},
    {"-tp", "zen4", SAME, "-march=znver4"},
    {"-tp", "skylake", SAME, "-march=skylake-avx512"},
    {"-tp", "icelake", SAME, "-march=icelake-server"},
    {"-tp", "?*", PROCESSOR, ""},
};

static bool fits(const char *value, const char *patterns)
{
    string_list each = {0};
    add_words(&each, patterns);
    EACH (pattern, each)
        if (fnmatch(*pattern, value, 0) == 0)
            return true;
    return false;
}

static void act(struct nvidia_options *nvidia, const struct row *row, const char *value,
                string_list *same)
{
    nvidia->wants_gpu |= row->action == USE_GPU;
    nvidia->wants_managed |= row->action == USE_MANAGED;
    nvidia->wants_cores |= row->action == USE_CORES;
    nvidia->wants_cuda |= row->action == TOOLKIT;
    add_words(row->action >= LIBRARY ? &nvidia->libraries : same, row->words);
    if (row->action == PROCESSOR)
        APPEND(*same, format("-march=%s", value));
    if (row->action == CAPABILITY) {
        unsigned number = (unsigned)strtoul(value + strcspn(value, "0123456789"), NULL, 10);
        if (!nvidia->oldest_gpu || number < nvidia->oldest_gpu)
            nvidia->oldest_gpu = number;
    }
}

static void take_value(struct nvidia_options *nvidia, const char *option, const char *value,
                       string_list *same)
{
    const char *shown = equal(value, "-") ? option : format("%s=%s", option, value);
    /* PGI's names for processors end in their width. */
    if (equal(option, "-tp") && ends_with(value, "-64") && !equal(value, "x86-64"))
        value = copy_text(value, strlen(value) - strlen("-64"));
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (!is_one_of(option, row->options) || !fits(value, row->values))
            continue;
        if (row->action == REFUSE)
            die("%s has no counterpart here\n  fix: %s", shown, row->words);
        act(nvidia, row, value, same);
        return;
    }
    /* Values also nest, as in -ta=tesla:cc70 and -gpu=mem:separate:pinnedalloc. */
    const char *last = strrchr(value, ':');
    if (!last)
        die("%s is not known\n  fix: leave it out; the manual's page on NVIDIA's compilers lists "
            "what is",
            shown);
    take_value(nvidia, option, copy_text(value, (size_t)(last - value)), same);
    take_value(nvidia, option, last + 1, same);
}

bool take_nvidia_option(struct nvidia_options *nvidia, const char *argument, string_list *same)
{
    size_t length = strcspn(argument, "=:");
    const char *option = copy_text(argument, length);
    /* GCC's own options with -M go on in capitals. */
    bool is_theirs = fnmatch("-M[a-z]*", option, 0) == 0;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        is_theirs |= is_one_of(option, row->options);
    /* clang's -target takes a separate value. */
    if (!is_theirs || equal(argument, "-target"))
        return false;
    nvidia->is_used = true;
    nvidia->wants_cuda |= is_one_of(option, "-cuda -Mcuda");
    char *values = format("%s", argument[length] ? argument + length + 1 : "-");
    for (const char *value; (value = strsep(&values, ","));)
        take_value(nvidia, option, value, same);
    return true;
}

static const char *toolkit_folder(void)
{
    const char *nvcc = find_program("nvcc");
    const char *folders[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"),
                             nvcc ? format("%.*s/..", (int)(basename(nvcc) - 1 - nvcc), nvcc)
                                  : NULL,
                             "/usr/local/cuda", "/usr"};
    for (size_t at = 0; at < COUNT_OF(folders); at++)
        if (folders[at] && access(format("%s/include/cuda_runtime.h", folders[at]), R_OK) == 0)
            return folders[at];
    die("-cuda and -cudalib need the CUDA toolkit, and none was found\n"
        "  fix: set CUDA_HOME to its folder");
}

static void add_toolkit(string_list *after)
{
    const char *folder = toolkit_folder();
    APPEND(*after, "-idirafter");
    APPEND(*after, format("%s/include", folder));
    const char *libraries = format("%s/lib64", folder);
    if (access(libraries, R_OK) != 0)
        libraries = format("%s/lib", folder);
    APPEND(*after, format("-L%s", libraries));
    add_words(after, "-Xlinker -rpath -Xlinker");
    APPEND(*after, libraries);
    /* Objects that nvcc built are C++, whatever links them. */
    add_words(after, "-lcudart -Wl,--push-state,--as-needed -lstdc++ -Wl,--pop-state");
}

void settle_nvidia_options(const struct nvidia_options *nvidia, string_list *before,
                           string_list *after)
{
    if (!nvidia->is_used)
        return;
    /* Their C++ has C's keyword. */
    APPEND(*before, "-Drestrict=__restrict__");
    if (nvidia->wants_cores && !nvidia->wants_gpu)
        APPEND(*before, "--acc=multicore");
    else if (nvidia->wants_managed)
        APPEND(*before, "--acc=managed");
    if (nvidia->oldest_gpu >= OLDEST_GPU)
        APPEND(*before, format("--gpu=sm_%u", nvidia->oldest_gpu));
    add_all(after, &nvidia->libraries);
    if (nvidia->wants_cuda)
        add_toolkit(after);
}
