# Draws the view plot_drawn, as peers.gp does its own. The panels share their scales.
set datafile separator tab
stats rows using 2:3 nooutput
set terminal svg size 480, 400 font "sans-serif,13" background "white" noenhanced
set output image
set logscale x 10
set logscale y 2
set xrange [STATS_min_x / 2e6:STATS_max_x * 1.4e-6]
set yrange [(STATS_min_y < 1 ? STATS_min_y : 1) / 1.3:STATS_max_y * 1.3]
set xtics 10 nomirror format "%g" scale 0 textcolor "black"
set ytics 4 nomirror format "%g×" scale 0 textcolor "black"
unset key
set border 3 linecolor "#999999"
set grid linetype 1 linecolor "#e6e6e6"
set arrow from graph 0, first 1 to graph 1, first 1 nohead linecolor "#333333"
set label 1 "input, MB" at screen 0.55, 0.025 center
set label 2 "speed-up over the fastest peer" at screen 0.025, 0.53 center rotate by 90
array sweeps[4] = ["k-means on the H100", "sums on the H100", "k-means on cpu", "sums on cpu"]
set multiplot layout 2, 2 margins 0.15, 0.96, 0.12, 0.93 spacing 0.13, 0.14
do for [i = 1:4] {
    set title sweeps[i] offset 0, -0.8 font "sans-serif Bold,13"
    plot rows using (strcol(1) eq sweeps[i] ? $2 / 1e6 : NaN):3:($3 < 1 ? 0xd55e00 : 0x009e73) \
        with points pointtype 7 pointsize 0.6 linecolor rgb variable
    unset label
}
unset multiplot
