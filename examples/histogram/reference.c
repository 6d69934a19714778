// NOLINTNEXTLINE(clang-diagnostic-missing-prototypes)
void histogram(const unsigned char *bytes, unsigned n, unsigned *counts) {
    for (unsigned i = 0; i < n; i++)
        counts[bytes[i]]++;
}
