# Draws one work and step of the benchmark's raw rows as an SVG bar chart, on a log scale:
#   BENCH_ROWS=rows.tsv make bench && awk -v work=records -v step="copy in" -f bench/chart.awk rows.tsv
BEGIN { FS = "\t"; LEFT = 250; DECADE = 95; ROW = 28; TOP = 44 }

$1 == work && $2 == step && $5 == "s" { count++; name[count] = $3; seconds[count] = $4 + 0 }

function x_of(time) { return LEFT + DECADE * (log(time) / log(10) + 3) }

function words(time) { return time < 1 ? sprintf("%.3g ms", 1000 * time) : sprintf("%.3g s", time) }

function text(x, y, anchor, content) {
    gsub(/&/, "\\&amp;", content)
    gsub(/</, "\\&lt;", content)
    printf "<text x=\"%.0f\" y=\"%d\" text-anchor=\"%s\">%s</text>\n", x, y, anchor, content
}

function rank_of(i,    k, rank) {
    for (k = 1; k <= count; k++)
        rank += seconds[k] < seconds[i] || (seconds[k] == seconds[i] && k < i)
    return rank
}

END {
    bottom = TOP + ROW * count
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"740\" height=\"%d\" ", bottom + 30
    print "font-family=\"sans-serif\" font-size=\"13\">"
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    text(LEFT, 24, "start", work ", " step " (log scale; shorter is better)")
    for (time = 0.001; time < 20; time *= 10) {
        printf "<path d=\"M%.0f %d V%d\" stroke=\"#ddd\"/>\n", x_of(time), TOP - 4, bottom
        text(x_of(time), bottom + 18, "middle", words(time))
    }
    for (i = 1; i <= count; i++) {
        y = TOP + ROW * rank_of(i)
        printf "<rect x=\"%d\" y=\"%d\" width=\"%.0f\" height=\"20\" fill=\"%s\"/>\n", LEFT, y,
            x_of(seconds[i]) - LEFT, name[i] ~ /^rootball/ ? "#2e7d32" : "#9e9e9e"
        text(LEFT - 8, y + 15, "end", name[i])
        text(x_of(seconds[i]) + 6, y + 15, "start", words(seconds[i]))
    }
    print "</svg>"
}
