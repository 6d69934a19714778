# Draws the view headline_rows, which stands in the file `rows`, to the file `image`.
set datafile separator tab
stats rows using 3 nooutput
count = STATS_records + STATS_invalid
set terminal svg size 880, 110 + 23 * count font "sans-serif,14" background "white" noenhanced
set output image
set title "Reproducible kernels beside the fastest peer, on an H100" font "sans-serif Bold,15"
set xlabel "speed-up over the fastest peer on the same GPU and data"
set logscale x 2
least = STATS_min < 0.5 ? STATS_min / 1.2 : 0.5
set xrange [least:STATS_max * 4.5]
set yrange [count - 0.3:-0.7]
set xtics 2 nomirror format "%g×" scale 0 textcolor "black"
unset mxtics
unset ytics
unset key
set border 1 linecolor "#999999"
set grid xtics linetype 1 linecolor "#e6e6e6"
set lmargin at screen 0.41
set rmargin at screen 0.98
set arrow from 1, graph 0 to 1, graph 1 nohead linecolor "#333333" front
set style fill solid noborder
colour(speedup) = speedup < 1 ? 0xd55e00 : 0x009e73
case_x(is_wanted) = is_wanted ? least : NaN
plot rows using ($2 == 1 ? NaN : 1):0:(1):3:($0 - 0.33):($0 + 0.33):(colour($3)) with boxxyerror linecolor rgb variable, \
    "" using ($2 == 1 ? NaN : $3 > 1 ? $3 : 1):0:4 with labels left offset 0.6, 0, \
    "" using (case_x($2 == 1)):0:1 with labels left offset -35, 0 font "sans-serif Bold,14", \
    "" using (case_x($2 == 0)):0:1 with labels left offset -34, 0, \
    "" using (case_x($2 == 0)):0:5 with labels right offset -0.5, 0 textcolor "#555555"
