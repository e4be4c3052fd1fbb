// Clocks a model by calling its regions in turn. src/model/generated.rs defines RTLMON_CLOCK only where every trigger
// is an edge of an input, so that one pass over each region is all that the scheduler would make.
#ifdef RTLMON_CLOCK

constexpr bool IS_DIRECT = true;

#ifdef RTLMON_HAS_TRIGGER_FUNCTIONS
// As in Verilator 5.006.
static inline void follow_inputs([[maybe_unused]] Vmodel___024root* root) {
#ifdef RTLMON_HAS_INPUT_REGION
    root->__VicoTriggered.at(0) = true;
    Vmodel___024root___eval_ico(root);
#endif
}

static inline bool find_edges(Vmodel___024root* root) {
    Vmodel___024root___eval_triggers__act(root);
    root->__VnbaTriggered = root->__VactTriggered;
    return root->__VactTriggered.any();
}
#else
// As in Verilator 5.052.
static inline void follow_inputs(Vmodel___024root* root) { Vmodel___024root___eval_ico(root, true); }

static inline bool find_edges(Vmodel___024root* root) {
    Vmodel___024root___eval_act(root);
    return Vmodel___024root___trigger_anySet__act(root->__VnbaTriggered);
}
#endif

static inline void settle(Vmodel___024root* root) {
    follow_inputs(root);
    if (VL_UNLIKELY(find_edges(root))) Vmodel___024root___eval_nba(root);
}

static inline void pulse(Vmodel___024root* root) {
    root->RTLMON_CLOCK = 1;
    find_edges(root);
    Vmodel___024root___eval_nba(root);
    root->RTLMON_CLOCK = 0;
    find_edges(root);
}

#else

constexpr bool IS_DIRECT = false;
static void settle(Vmodel___024root*) { std::abort(); }
static void pulse(Vmodel___024root*) { std::abort(); }

#endif
