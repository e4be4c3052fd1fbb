// The stimulus of axis_fifo.toml.
static unsigned left = 0;
static bool is_offering = false;

static inline void drive(Vtop& top, uint64_t cycle) {
    top.m_axis_tready = draw() & 1;
    if (cycle < 4 || is_offering) return;
    top.s_axis_tvalid = is_offering = below(10) != 0;
    if (!is_offering) return;
    if (left == 0) left = 1 + below(256);
    const unsigned bytes = std::min(left, 4u);
    left -= bytes;
    top.s_axis_tdata = draw() & ((uint64_t{1} << 8 * bytes) - 1);
    top.s_axis_tkeep = (1 << bytes) - 1;
    top.s_axis_tlast = left == 0;
}

static inline void observe(Vtop& top, uint64_t) { is_offering &= !top.s_axis_tready; }
