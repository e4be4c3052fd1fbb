// The C library's random numbers, with a state for each copy of this library, and so for each seed. The sequences are
// the C library's own. The linker sends each call here; see WRAPPED_RANDOM in src/model/build.rs.
#if defined(RTLMON_CALLS_C) && defined(__GLIBC__)

namespace {

struct CRandom {
    random_data additive{};
    char table[128];
    drand48_data linear{};

    // Without a call of srand, C says that the numbers are those after srand(1).
    CRandom() { initstate_r(1, table, sizeof table, &additive); }
};

// A constructor in the user's code may draw before any of ours has run.
CRandom& c_random() {
    static CRandom state;
    return state;
}

template <class Value, class State>
Value drawn(int (*draw)(State*, Value*), State& state) {
    Value value;
    draw(&state, &value);
    return value;
}

}  // namespace

extern "C" {

int __wrap_rand() { return drawn(random_r, c_random().additive); }
long __wrap_random() { return drawn(random_r, c_random().additive); }
void __wrap_srand(unsigned seed) { srandom_r(seed, &c_random().additive); }
void __wrap_srandom(unsigned seed) { srandom_r(seed, &c_random().additive); }

double __wrap_drand48() { return drawn(drand48_r, c_random().linear); }
long __wrap_lrand48() { return drawn(lrand48_r, c_random().linear); }
long __wrap_mrand48() { return drawn(mrand48_r, c_random().linear); }
void __wrap_srand48(long seed) { srand48_r(seed, &c_random().linear); }

}  // extern "C"

#endif
