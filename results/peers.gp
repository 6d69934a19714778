# Draws the view plot_peers, which stands in the file `rows`, to the file `image`. It can be read at
# the width of a paper's column.
set datafile separator tab
stats rows using 3 nooutput
count = STATS_records + STATS_invalid
set terminal svg size 480, 50 + 18 * count font "sans-serif,13" background "white" noenhanced
set output image
set xlabel "speed-up on an H100"
set logscale x 2
least = STATS_min < 0.6 ? STATS_min / 1.2 : 0.5
set xrange [least:STATS_max * 2.2]
set yrange [count - 0.3:-0.7]
set xtics 2 nomirror format "%g×" scale 0 textcolor "black"
unset mxtics
unset ytics
unset key
set border 1 linecolor "#999999"
set grid xtics linetype 1 linecolor "#e6e6e6"
set lmargin at screen 0.47
set rmargin at screen 0.98
set tmargin 0.3
set style fill solid noborder
colour(speedup) = speedup < 1 ? 0xd55e00 : 0x009e73
case_x(is_wanted) = is_wanted ? least : NaN
plot rows using ($2 == 1 ? NaN : 1):($0 - 0.5):(0):(1) with vectors nohead linecolor "#333333", \
    "" using ($2 == 1 ? NaN : 1):0:(1):3:($0 - 0.33):($0 + 0.33):(colour($3)) with boxxyerror linecolor rgb variable, \
    "" using ($2 == 1 ? NaN : $3 > 1 ? $3 : 1):0:4 with labels left offset 0.4, 0, \
    "" using (case_x($2 == 1)):0:1 with labels left offset screen -0.46, 0 font "sans-serif Bold,13", \
    "" using (case_x($2 == 0)):0:1 with labels left offset screen -0.45, 0
