void square(const float *x, float a, float *y, float *spare);

void square(const float *x, float a, float *y, float *spare) {
    for (int i = 0; i < 24 * 40; i++)
        y[i] = spare[i] = x[i] * x[i] + a;
}
