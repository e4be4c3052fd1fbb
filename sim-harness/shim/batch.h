// Runs cycles from tapes of inputs, until an output needs looking into or a tape ends.
//
// Verilator computes logic that depends on inputs after an edge, and again after new inputs. Here one follows the other
// in a single function, so the compiler drops the first. src/model/batch.rs writes batch.inc, which names the ports.
#ifdef RTLMON_BATCHED

constexpr bool HAS_BATCH = true;

template <class T>
static inline void put(T& port, const uint64_t* words) {
    port = static_cast<T>(*words);
}

template <size_t N>
static inline void put(VlWide<N>& port, const uint64_t* words) {
    for (size_t at = 0; at < N; at++) port[at] = words[at / 2] >> at % 2 * 32;
}

static inline uint64_t word(uint64_t port, size_t) { return port; }

template <size_t N>
static inline uint64_t word(const VlWide<N>& port, size_t index) {
    return port[2 * index] | (2 * index + 1 < N ? uint64_t{port[2 * index + 1]} << 32 : 0);
}

#include "batch.inc"

// A cycle's rows stay on the tapes until its edge has passed.
struct Cursor {
    const uint64_t* rows[TAPES];
    const uint64_t* last[TAPES];
    const uint64_t* ends[TAPES];
    uint32_t ticks = 0, edges = 0;
    RtlmonBatch& batch;

    explicit Cursor(RtlmonBatch& batch) : batch{batch} {
        for (size_t at = 0; at < TAPES; at++) {
            const RtlmonTape& tape = batch.tapes[at];
            rows[at] = tape.words + tape.next, last[at] = tape.words + tape.last, ends[at] = tape.words + tape.end;
        }
    }

    ~Cursor() {
        for (size_t at = 0; at < TAPES; at++) {
            RtlmonTape& tape = batch.tapes[at];
            tape.next = rows[at] - tape.words, tape.last = last[at] - tape.words;
        }
        batch.ticks = ticks, batch.edges = edges;
    }
};

[[gnu::noinline]] static void settle_apart(Vmodel___024root* root) { settle(root); }
[[gnu::noinline]] static void pulse_apart(Vmodel___024root* root) { pulse(root); }

RTLMON_BATCHED static void run_batch(RtlmonModel* model, Vmodel___024root* __restrict root, RtlmonBatch& batch) {
    Cursor cursor{batch};
    uint64_t masks[MASKS + 1];
    std::memcpy(masks, batch.masks, MASKS * sizeof *masks);
    uint64_t* const __restrict log = batch.log;
    const auto at_half_period = [&](uint64_t count) { model->set_time(batch.time + count * batch.half_period); };

    root->rtlmon_is_engaged = batch.is_engaged;
    play(root, cursor.rows);
    settle_apart(root);
    while (VL_LIKELY(!model->has_finished() && !watched(root, masks))) {
        note(root, log + LOGGED * cursor.ticks++);
        bool is_last = false;
        for (size_t at = 0; at < TAPES; at++) {
            cursor.last[at] = cursor.rows[at];
            cursor.rows[at] += advance(root, at);
            is_last |= cursor.rows[at] == cursor.ends[at];
        }
        at_half_period(2 * cursor.edges + 1);
        if (VL_UNLIKELY(is_last)) {
            pulse_apart(root);
            cursor.edges += !model->has_finished();
            return;
        }
        hold(root);
        pulse(root);
        if (model->has_finished()) return;
        at_half_period(2 * ++cursor.edges);
        play(root, cursor.rows);
        hold(root);
        RTLMON_HAS_TAPED_EDGES ? settle(root) : follow_inputs(root);
    }
}

static void end_batch(Vmodel___024root* root) { root->rtlmon_is_engaged = false; }

#else

constexpr bool HAS_BATCH = false;
static void run_batch(RtlmonModel*, Vmodel___024root*, RtlmonBatch&) { std::abort(); }
static void end_batch(Vmodel___024root*) {}

#endif
