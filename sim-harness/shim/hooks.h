// Comes before every file of a model, Verilator's runtime included.
#pragma once

#include <cstdint>

#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_FATAL
#define VL_PRINTF rtlmon_printf

int rtlmon_printf(const char* format, ...);
uint64_t rtlmon_random();
// A process with delays may loop for ever, so its turns count only within one time step.
void rtlmon_timed_turn();
[[noreturn]] void rtlmon_hang();

#ifdef RTLMON_GENERATED
#include "verilated.h"
#include "verilated_save.h"

// Verilator saves and restores unpacked structs with these operators, but does not define them.
template <class T>
using RtlmonPlainStruct = std::enable_if_t<std::is_class<T>::value && std::is_trivially_copyable<T>::value, bool>;
template <class T, RtlmonPlainStruct<T> = true>
VerilatedSerialize& operator<<(VerilatedSerialize& stream, const T& value) {
    return stream.write(&value, sizeof value);
}
template <class T, RtlmonPlainStruct<T> = true>
VerilatedDeserialize& operator>>(VerilatedDeserialize& stream, T& value) {
    return stream.read(&value, sizeof value);
}

// Verilator aborts if $fatal throws in a process with delays. This passes the exception on, and sets its handler aside.
#define unhandled_exception() unhandled_exception() const { throw; } void rtlmon_unused_handler()

// Each loop counts its turns, so that a hang ends the same way on every run.
inline void rtlmon_turn(uint32_t& turns) {
    if (VL_UNLIKELY(++turns > 1u << 27)) rtlmon_hang();
}

// Goes into the class that holds the state. With its padding zeroed, two new models differ only in their pointers.
#define RTLMON_ZEROED_ALLOCATION                                      \
    static void* operator new(size_t size) {                          \
        void* memory = ::operator new(size, std::align_val_t{64});    \
        std::memset(memory, 0, size);                                 \
        asm volatile("" : : "r"(memory) : "memory");                  \
        return memory;                                                \
    }                                                                 \
    static void operator delete(void* memory) { ::operator delete(memory, std::align_val_t{64}); }

// Verilator's own random state belongs to the thread, and is in no checkpoint.
#define VL_RANDOM_I() static_cast<IData>(rtlmon_random())
#define VL_RANDOM_Q() rtlmon_random()
#define VL_URANDOM_RANGE_I(a, b) rtlmon_random_between(a, b)

inline IData rtlmon_random_between(uint64_t a, uint64_t b) {
    return std::min(a, b) + rtlmon_random() % (std::max(a, b) - std::min(a, b) + 1);
}
#endif
