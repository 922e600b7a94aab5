# Joins the rows of cuda.cu (the first file) and openacc.c into rows of the benchmark's table, and
# fails if their results differ. Each work also gets its geometric mean and its slowest row.
BEGIN { FS = OFS = "\t" }

function rows(work, step, ours, theirs, note) {
    print work, step, "rootball-cc", ours, "s", 0, note
    print work, step, "CUDA", theirs, "s", 0, ""
}

FILENAME == ARGV[1] { seconds[$2] = $3; digest[$2] = $4; next }

{
    if (!($2 in digest) || $4 !~ /^-?[0-9]/ || ($4 - digest[$2]) ^ 2 > ($5 * digest[$2]) ^ 2) {
        print "bench: " $2 " gives " $4 ", and its CUDA " digest[$2] >"/dev/stderr"
        failed = 1
        next
    }
    ratio = $3 / seconds[$2]
    rows($1, $2, $3, seconds[$2], sprintf("%.2f times CUDA's", ratio))
    count[$1]++; log_ours[$1] += log($3); log_theirs[$1] += log(seconds[$2])
    if (ratio > worst[$1]) { worst[$1] = ratio; slowest[$1] = $2 }
}

END {
    for (work in count) {
        ours = exp(log_ours[work] / count[work]); theirs = exp(log_theirs[work] / count[work])
        rows(work, "geometric mean", ours, theirs, sprintf("%.2f times CUDA's", ours / theirs))
        theirs = seconds[slowest[work]]
        rows(work, "slowest", worst[work] * theirs, theirs, slowest[work])
    }
    exit failed
}
