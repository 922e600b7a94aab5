# awk -v name=NAME -f apply_fixes.awk REPORTS SOURCE: prints SOURCE, which the reports call NAME,
# with each fix that is a line to add or a clause to append. Exits with 1 if there was none.
function line_in(text) {
    return match(text, name ":[0-9]+") ? substr(text, RSTART + length(name) + 1) + 0 : 0
}

# The directive of a fix, up to the bracket that closes its clause.
function directive_in(text,    at, depth, letter) {
    text = substr(text, index(text, "#pragma acc"))
    if (match(text, /^#pragma acc (atomic update|wait) before/))
        return substr(text, 1, RLENGTH - length(" before"))
    for (at = 1; at <= length(text); at++) {
        letter = substr(text, at, 1)
        depth += (letter == "(") - (letter == ")")
        if (letter == ")" && !depth)
            break
    }
    return substr(text, 1, at)
}

function add(lines, line, text) {
    if (line && !index(lines[line], text))
        lines[line] = lines[line] text "\n"
    applied += line > 0
}

FNR == NR && /^rootball[^:]*: error/ { at_fault = line_in($0); written = 0 }
FNR == NR && /^  the host wrote it at/ { written = line_in($0) }
FNR == NR && /^  fix: / && !/and so for the rest|is its length|under the name/ {
    if (/^  fix: after the change, add #pragma/)
        add(after, written, directive_in($0))
    else if (/^  fix: before the read, add #pragma/ ||
             /^  fix: put #pragma.* before (the read|the write|it,|that line|this kernel)/)
        add(before, at_fault, directive_in($0))
    else if (/^  fix: put #pragma/)
        for (i = 1; i <= NF; i++)
            add(before, line_in($i), directive_in($0))
    else if (/^  fix: add [a-z]+\(.*\) to the directive at/)
        add(clauses, line_in($0), $3)
    else if (/^  fix: make the loop at .* seq/)
        add(clauses, line_in($0), "seq")
}
FNR == NR { next }

{ source[FNR] = $0 }

# A directive that stands alone cannot be the body of a loop or a construct, so it goes before those.
function is_header(line) {
    return source[line] ~ /^ *(for|if|while) *\(.*\) *(\/\/.*)?$/ ||
           source[line] ~ /^ *#pragma acc (parallel|kernels|serial|loop)/
}

END {
    for (line = FNR; line > 1; line--)
        if (before[line] && before[line] !~ /atomic/ && is_header(line - 1)) {
            before[line - 1] = before[line - 1] before[line]
            before[line] = ""
        }
    for (line = 1; line <= FNR; line++) {
        if (clauses[line]) {
            sub(/ *\/\/.*/, "", source[line])
            if (clauses[line] ~ /^seq/)
                sub(/ (independent|gang|worker|vector)/, "", source[line])
            gsub(/\n/, " ", clauses[line])
            source[line] = source[line] " " clauses[line]
        }
        printf "%s%s\n%s", before[line], source[line], after[line]
    }
    exit !applied
}
