# awk -v name=NAME -f apply_fixes.awk REPORTS SOURCE: prints SOURCE, which the reports call NAME,
# with each fix that is a line to add or to change. Exits with 1 if there was none.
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

# Replaces a clause of a line's directive: the one for `variable`, if that is given.
function change(line, from, to, variable) {
    changes[++change_count] = line SUBSEP from "\\(" variable SUBSEP to "(" variable
    applied += line > 0
}

FNR == NR && /^rootball[^:]*: error/ { at_fault = line_in($0); written = 0 }
FNR == NR && /^  called from/ && line_in($NF) { at_fault = line_in($NF) }
FNR == NR && /^  the host wrote it at/ { written = line_in($0) }
FNR == NR && /^  it was put on the device with/ { entered = line_in($0); root = $8 }
FNR == NR && /^  the .* (was sent at|came back at|ended its stay)/ { copied = line_in($0) }
FNR == NR && /^  fix: / && !/is its length/ {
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
    else if (/^  fix: make the loop at .* seq/) {
        loop = line_in($0)
        add(clauses, loop, "seq")
        for (i = 1; i <= NF; i++)
            if (match($i, /^(independent|gang|worker|vector)/))
                replaced[loop] = replaced[loop] "|" substr($i, 1, RLENGTH)
    } else if (/ copy it[a-z ]*: copyin\(/)
        add(construct_clauses, at_fault, $NF)
    else if (/ attach it once both are present/)
        add(before_construct, at_fault, "#pragma acc enter data " $NF)
    else if (/or add if_present$/)
        add(clauses, at_fault, "if_present")
    else if (/^  fix: use (copyin or )?copy in place of/) {
        change(entered, "create", "copyin", root)
        change(entered, "copyout", "copy", root)
    } else if (/^  fix: use copy or copyout in place of/)
        change(copied, "copyin", "copy", root)
    else if (/goes the wrong way: use update self/)
        change(copied, "device", "self", "")
    else if (/goes the wrong way: use update device/)
        change(copied, "self", "device", "")
    else if (/^  fix: ask for at most/)
        add(counts, at_fault, $6)
    else if (/leave out num_gangs/)
        add(without_gangs, line_in($0), "yes")
}
FNR == NR { next }

{ source[FNR] = $0 }

# A directive that stands alone cannot be the body of a loop or a construct, so it goes before those.
function is_header(line) {
    return source[line] ~ /^ *(for|if|while) *\(.*\) *(\/\/.*)?$/ ||
           source[line] ~ /^ *#pragma acc (parallel|kernels|serial|loop)/
}

function construct_at(line) {
    while (line > 1 && source[line] !~ /^ *#pragma acc (parallel|kernels|serial)/)
        line--
    return line
}

END {
    for (i = 1; i <= change_count; i++) {
        split(changes[i], part, SUBSEP)
        sub(part[2], part[3], source[part[1]])
    }
    for (line = 1; line <= FNR; line++) {
        clauses[construct_at(line)] = clauses[construct_at(line)] construct_clauses[line]
        before[construct_at(line)] = before[construct_at(line)] before_construct[line]
        if (counts[line])
            sub(/:[^]]*\]/, ":" (counts[line] + 0) "]", source[line])
        if (without_gangs[line])
            sub(/ num_gangs\([^)]*\)/, "", source[line])
    }
    for (line = FNR; line > 1; line--)
        if (before[line] && before[line] !~ /atomic/ && is_header(line - 1)) {
            before[line - 1] = before[line - 1] before[line]
            before[line] = ""
        }
    for (line = 1; line <= FNR; line++) {
        if (clauses[line]) {
            sub(/ *\/\/.*/, "", source[line])
            if (replaced[line])
                gsub(" (" substr(replaced[line], 2) ")", "", source[line])
            gsub(/\n/, " ", clauses[line])
            source[line] = source[line] " " clauses[line]
        }
        printf "%s%s\n%s", before[line], source[line], after[line]
    }
    exit !applied
}
