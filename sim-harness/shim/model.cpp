// Wraps one Verilated class, Vmodel, in the interface of model.h.
#include "model.h"

#include <cerrno>
#include <cmath>
#include <cstdarg>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "Vmodel.h"
#include "Vmodel__Syms.h"
#include "verilated_vcd_c.h"
#include "watchdog.h"

namespace {

struct Context final : VerilatedContext {
    Context() {
        threads(1);
        commandArgs(0, static_cast<const char**>(nullptr));
        traceEverOn(true);
        Verilated::threadContextp(this);
    }
};

#include "state.h"

// Verilator takes a failed write as fatal, also in a destructor. This keeps the error for later.
struct TraceFile final : VerilatedVcdFile {
    int error = 0;

    ssize_t write(const char* bytes, ssize_t size) override {
        const ssize_t written = VerilatedVcdFile::write(bytes, size);
        if (written >= 0 || errno == EINTR) return written;
        error = errno;
        return size;
    }
};

constexpr size_t OUTPUT_KEPT = 1024;
thread_local RtlmonModel* running = nullptr;

}  // namespace

struct RtlmonModel {
    Context context;
    Vmodel top{&context};
    Vmodel___024root* const root = top.rootp;
    double ticks_per_picosecond = std::pow(10.0, -12 - context.timeprecision());
    uint64_t random = 0;
    uint32_t turns = 0;
    bool echoes = true;
    std::string output;
    std::string stop_reason;
    State state{top};
    Watchdog watchdog;
    TraceFile trace_file;
    std::unique_ptr<VerilatedVcdC> trace;

    RtlmonModel* enter() {
        Verilated::threadContextp(&context);
        return running = this;
    }

    void set_time([[maybe_unused]] uint64_t picoseconds) {
#ifndef RTLMON_TIMELESS
        context.time(std::llround(picoseconds * ticks_per_picosecond));
#endif
    }

    bool has_finished() const {
#ifdef RTLMON_ENDLESS
        return false;
#else
        return context.gotFinish();
#endif
    }
};

int rtlmon_printf(const char* format, ...) {
    char text[OUTPUT_KEPT];
    va_list arguments;
    va_start(arguments, format);
    const int length = std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    if (running && running->echoes) std::vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (running) running->output = text;
    return length;
}

// SplitMix64
uint64_t rtlmon_random() {
    uint64_t mixed = running->random += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

void rtlmon_timed_turn() { rtlmon_turn(running->turns); }

void rtlmon_hang() { throw std::runtime_error{"a loop in the design does not end"}; }

void vl_finish(const char*, int, const char*) { Verilated::threadContextp()->gotFinish(true); }

// A handler that returned would leave Verilator looping.
void vl_fatal(const char*, int, const char*, const char* message) { throw std::runtime_error{message}; }

void vl_stop(const char*, int, const char*) {
    throw std::runtime_error{running->output.empty() ? "$stop" : running->output};
}

RtlmonModel* rtlmon_new(uint64_t seed) {
    RtlmonModel* model = new RtlmonModel;
    model->random = seed;
    return model->enter();
}

void rtlmon_delete(RtlmonModel* model) {
    model->enter()->trace.reset();
    delete model;
    running = nullptr;
}

void* rtlmon_port(RtlmonModel* model, uint32_t index) {
#define PORT(name) &model->top.name,
    void* const ports[] = {
#include "ports.inc"
    };
    return ports[index];
}

template <class Step>
static inline RtlmonStatus guarded(RtlmonModel* model, uint64_t time, Step step) {
    try {
        model->set_time(time);
        step(model->root);
        return model->has_finished() ? RTLMON_FINISHED : RTLMON_RUNNING;
    } catch (const std::exception& error) {
        model->stop_reason = error.what();
        return RTLMON_STOPPED;
    }
}

RtlmonStatus rtlmon_eval(RtlmonModel* model, uint64_t time) {
    if (running != model) model->enter();
    model->turns = 0;
    return guarded(model, time, [=](auto) { model->watchdog.run([=] { model->top.eval(); }); });
}

#include "direct.h"

RtlmonStatus rtlmon_settle(RtlmonModel* model, uint64_t time) {
    if (running != model) model->enter();
    return guarded(model, time, [](auto root) { settle(root); });
}

RtlmonStatus rtlmon_pulse(RtlmonModel* model, uint64_t time) {
    return guarded(model, time, [](auto root) { pulse(root); });
}

#include "batch.h"

RtlmonStatus rtlmon_play(RtlmonModel* model, RtlmonBatch* batch) {
    if (running != model) model->enter();
    const RtlmonStatus status = guarded(model, batch->time, [=](auto root) { run_batch(model, root, *batch); });
    model->root->rtlmon_is_engaged = false;
    return status;
}

uint32_t rtlmon_traits() {
    uint32_t traits = (IS_DIRECT ? RTLMON_IS_DIRECT : 0) | (State::CAN_SAVE ? RTLMON_CAN_SAVE : 0);
    if (HAS_BATCH) traits |= RTLMON_HAS_BATCH;
#ifdef RTLMON_DRAWS_NUMBERS
    traits |= RTLMON_IS_RANDOM;
#endif
#ifdef RTLMON_COMPUTES_WITH_TIME
    traits |= RTLMON_READS_TIME;
#endif
    return traits;
}

uint64_t rtlmon_next_time(RtlmonModel* model) {
    if (!model->enter()->top.eventsPending()) return 0;
    return std::max<uint64_t>(1, std::llround(model->top.nextTimeSlot() / model->ticks_per_picosecond));
}

const char* rtlmon_stop_reason(RtlmonModel* model) { return model->stop_reason.c_str(); }

void rtlmon_echo(RtlmonModel* model, int is_on) { model->echoes = is_on; }

size_t rtlmon_save(RtlmonModel* model, uint8_t* bytes, size_t capacity) {
    if (running != model) model->enter();
    const size_t state = model->state.size(), size = state + sizeof model->random;
    if (size > capacity) return size;
    model->state.write(bytes);
    std::memcpy(bytes + state, &model->random, sizeof model->random);
    return size;
}

void rtlmon_restore(RtlmonModel* model, const uint8_t* bytes, size_t size) {
    if (running != model) model->enter();
    const size_t state = size - sizeof model->random;
    model->state.read(bytes, state);
    std::memcpy(&model->random, bytes + state, sizeof model->random);
    if (model->context.gotFinish()) model->context.gotFinish(false);
}

int rtlmon_trace_open(RtlmonModel* model, const char* path, const char* unit) {
    model->enter()->trace = std::make_unique<VerilatedVcdC>(&model->trace_file);
    model->top.trace(model->trace.get(), 99);
    model->trace->set_time_resolution(unit);
    model->trace->open(path);
    return model->trace->isOpen();
}

void rtlmon_trace_dump(RtlmonModel* model, uint64_t time) { model->enter()->trace->dump(time); }

int rtlmon_trace_close(RtlmonModel* model) {
    model->enter()->trace->close();
    return model->trace_file.error;
}
