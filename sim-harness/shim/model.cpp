// Wraps one Verilated class, Vmodel, in the interface of model.h.
#include "model.h"

#include <cmath>
#include <cstdarg>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "Vmodel.h"
#include "verilated_save.h"
#include "verilated_vcd_c.h"

namespace {

class Saver final : public VerilatedSerialize {
public:
    std::vector<uint8_t> bytes;

    void flush() override {
        bytes.insert(bytes.end(), m_bufp, m_cp);
        m_cp = m_bufp;
    }
};

class Restorer final : public VerilatedDeserialize {
    const uint8_t* next = nullptr;
    const uint8_t* end = nullptr;

    void fill() override {
        const size_t kept = m_endp - m_cp;
        const size_t added = std::min<size_t>(end - next, bufferSize() - kept);
        if (added == 0) return;
        std::memmove(m_bufp, m_cp, kept);
        std::memcpy(m_bufp + kept, next, added);
        next += added;
        m_cp = m_bufp;
        m_endp = m_bufp + kept + added;
    }

public:
    void start(const uint8_t* bytes, size_t size) {
        next = bytes;
        end = bytes + size;
        m_cp = m_endp = m_bufp;
        fill();
    }
};

struct Context final : VerilatedContext {
    Context() {
        threads(1);
        traceEverOn(true);
        Verilated::threadContextp(this);
    }
};

constexpr size_t OUTPUT_KEPT = 1024;
thread_local RtlmonModel* running = nullptr;

}  // namespace

struct RtlmonModel {
    Context context;
    Vmodel top{&context};
    double ticks_per_picosecond = std::pow(10.0, -12 - context.timeprecision());
    uint64_t random = 0;
    bool echoes = true;
    std::string output;
    std::string stop_reason;
    Saver saver;
    Restorer restorer;
    std::unique_ptr<VerilatedVcdC> trace;

    RtlmonModel* enter() {
        Verilated::threadContextp(&context);
        return running = this;
    }
};

int rtlmon_printf(const char* format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    const int length = std::vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (running && running->echoes) std::fputs(text, stderr);
    if (running) running->output = std::string{text}.substr(0, OUTPUT_KEPT);
    return length;
}

// SplitMix64
uint64_t rtlmon_random() {
    uint64_t mixed = running->random += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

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

RtlmonStatus rtlmon_eval(RtlmonModel* model, uint64_t time) {
    try {
        if (running != model) model->enter();
        model->context.time(static_cast<uint64_t>(time * model->ticks_per_picosecond));
        model->top.eval();
        return model->context.gotFinish() ? RTLMON_FINISHED : RTLMON_RUNNING;
    } catch (const std::exception& error) {
        model->stop_reason = error.what();
        return RTLMON_STOPPED;
    }
}

const char* rtlmon_stop_reason(RtlmonModel* model) { return model->stop_reason.c_str(); }

void rtlmon_echo(RtlmonModel* model, int is_on) { model->echoes = is_on; }

const uint8_t* rtlmon_save(RtlmonModel* model, size_t* size) {
    Saver& saver = model->enter()->saver;
    saver.bytes.clear();
    saver << model->top << model->random;
    saver.flush();
    *size = saver.bytes.size();
    return saver.bytes.data();
}

void rtlmon_restore(RtlmonModel* model, const uint8_t* bytes, size_t size) {
    model->enter()->restorer.start(bytes, size);
    model->restorer >> model->top >> model->random;
}

int rtlmon_trace_open(RtlmonModel* model, const char* path, const char* unit) {
    model->enter()->trace = std::make_unique<VerilatedVcdC>();
    model->top.trace(model->trace.get(), 99);
    model->trace->set_time_resolution(unit);
    model->trace->open(path);
    return model->trace->isOpen();
}

void rtlmon_trace_dump(RtlmonModel* model, uint64_t time) { model->enter()->trace->dump(time); }

void rtlmon_trace_close(RtlmonModel* model) { model->enter()->trace->close(); }
