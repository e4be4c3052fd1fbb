// One random input, for `arbiter` and `cores`.
static inline void drive(Vtop& top, uint64_t) { top.in = draw(); }
static inline void observe(Vtop&, uint64_t) {}
