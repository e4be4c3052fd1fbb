// The peer for checkpoints: Verilator's --savable, in memory. Prints the nanoseconds of one save and restore.
#include <chrono>
#include <cstdio>
#include <cstring>
#include <vector>

#include "Vtop.h"
#include "verilated_save.h"

using Vmodel = Vtop;
#define RTLMON_STREAMED
#include "../../sim-harness/shim/state.h"

int main() {
    constexpr int ROUNDS = 100000;
    VerilatedContext context;
    Vtop top{&context};
    State state{top};
    std::vector<uint8_t> bytes(state.size());
    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < ROUNDS; round++) {
        const size_t size = state.size();
        state.write(bytes.data());
        state.read(bytes.data(), size);
    }
    std::printf("%f", std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / ROUNDS);
}
