/* One step of the heat equation on a cube, whose faces keep their values. */
// NOLINTNEXTLINE(clang-diagnostic-missing-prototypes,clang-diagnostic-vla)
void diffuse(int n, float rate, const float u[n][n][n], float next[n][n][n]) {
    for (int z = 0; z < n; z++) {
        for (int y = 0; y < n; y++) {
            for (int x = 0; x < n; x++) {
                double value = u[z][y][x];
                if (x > 0 && y > 0 && z > 0 && x < n - 1 && y < n - 1 && z < n - 1)
                    value += rate * ((double)u[z][y][x - 1] + u[z][y][x + 1] + u[z][y - 1][x] +
                                     u[z][y + 1][x] + u[z - 1][y][x] + u[z + 1][y][x] - 6 * value);
                next[z][y][x] = (float)value;
            }
        }
    }
}
