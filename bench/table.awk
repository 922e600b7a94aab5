# Formats the programs' rows as one table, and then compares them with the goals.
# The first file is goals.tsv; lines without tabs in the second are notes.
BEGIN { FS = "\t" }

function amount(value, unit) {
    if (unit == "B") return sprintf("%.3f MB", value / 1e6)
    if (value < 1e-6) return sprintf("%.1f ns", value * 1e9)
    if (value < 1e-4) return sprintf("%.1f us", value * 1e6)
    return sprintf(value < 1e-2 ? "%.3f ms" : value < 1 ? "%.1f ms" : "%.0f ms", value * 1e3)
}

function times(ratio) { return sprintf(ratio < 100 ? "%.2f" : "%.0f", ratio) }

function print_step(work, step,    group, base, i, row, rate) {
    group = work FS step
    base = (group in baseline) ? value[baseline[group]] : 0
    for (i = 1; i <= members[group]; i++) {
        row = member[group, i]
        rate = bytes[row] > 0 ? sprintf("%.2f", bytes[row] / value[row] / 1e9) : ""
        printf layout, i == 1 ? work : "", i == 1 ? step : "", method[row],
            amount(value[row], unit[row]), rate, (base > 0 ? times(value[row] / base) : ""), note[row]
    }
}

function print_goal(line,    field, top, bottom, ratio) {
    split(line, field, FS)
    top = field[2] FS field[3] FS field[4]
    bottom = field[5] FS field[6] FS field[7]
    if (!(top in value) || !(bottom in value)) return
    ratio = value[top] / value[bottom] * (field[10] == "" ? 1 : field[10])
    if (!goals_shown++) printf "\n%-66s %9s  %s\n", "Goal", "measured", "wanted"
    printf "%-66s %9s  %s %s%s\n", field[1], times(ratio), field[8], field[9],
        (field[8] == "<=" ? ratio <= field[9] + 0 : ratio >= field[9] + 0) ? "" : "  MISSED"
}

FNR == NR { if ($0 !~ /^#/) goal[++goals] = $0; next }

/^device: cuda/ { on_gpu = 1 }

NF < 6 { if (!seen[$0]++) notes[++note_count] = $0; next }

{
    group = $1 FS $2
    row = group FS $3
    if (!($1 in steps)) work[++works] = $1
    if (!(group in members)) step[$1, ++steps[$1]] = $2
    if (!(row in value)) member[group, ++members[group]] = row
    if (!(group in baseline) && tolower($3) ~ /^rootball/) baseline[group] = row
    method[row] = $3; value[row] = $4; unit[row] = $5; bytes[row] = $6; note[row] = $7
    if (length($1) > work_width) work_width = length($1)
    if (length($2) > step_width) step_width = length($2)
    if (length($3) > method_width) method_width = length($3)
}

END {
    layout = "%-" (work_width + 1) "s %-" (step_width + 1) "s %-" method_width "s %11s %7s %10s  %s\n"
    if (works) printf layout, "Work", "Step", "Method", "Median", "GB/s", "x Rootball", ""
    for (w = 1; w <= works; w++)
        for (s = 1; s <= steps[work[w]]; s++) print_step(work[w], step[work[w], s])
    if (on_gpu) for (g = 1; g <= goals; g++) print_goal(goal[g])
    print ""
    for (n = 1; n <= note_count; n++) print notes[n]
}
