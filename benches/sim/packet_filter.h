// The stimulus of testbenches/packet_filter/bench.toml.
static unsigned loaded = 0, left = 0, symbol = 0, times = 0;
static bool is_offering = false;

static inline void drive(Vtop& top, uint64_t cycle) {
    top.thr_valid = cycle >= 4 && loaded < 256;
    top.thr_symbol = loaded;
    top.thr_shift = 2 + loaded % 3;
    if (loaded < 256 || is_offering) return;
    top.in_valid = is_offering = below(20) != 0;
    if (!is_offering) return;
    if (left == 0) {
        left = 1024;
        symbol = below(256);
        times = below(4) == 0 ? 0 : (1024 >> (2 + symbol % 3)) - 1 + below(3);
    }
    const bool repeats = below(left--) < times;
    const unsigned other = below(255);
    times -= repeats;
    top.in_data = repeats ? symbol : other + (other >= symbol);
}

static inline void observe(Vtop& top, uint64_t) {
    loaded += top.thr_valid && top.thr_ready;
    is_offering &= !top.in_ready;
}
