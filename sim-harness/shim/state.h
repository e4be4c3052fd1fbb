// The ways to save a model's state. `size` comes before each `write`.
#if defined(RTLMON_COPIED)

// The state is plain bytes: all of Syms from TOP on, less the pointers, which belong to the instance.
class State {
    Vmodel__Syms& syms;
    std::vector<std::pair<size_t, uintptr_t>> pointers;

    static uintptr_t word(Vmodel& top, size_t at) {
        uintptr_t bits;
        std::memcpy(&bits, reinterpret_cast<char*>(top.rootp) + at * sizeof bits, sizeof bits);
        return bits;
    }

    size_t span() const { return reinterpret_cast<char*>(&syms + 1) - reinterpret_cast<char*>(&syms.TOP); }

    std::vector<size_t> find_pointers(Vmodel& top) const {
        VerilatedContext* const own = Verilated::threadContextp();
        std::vector<size_t> found;
        {
            Context context;
            Vmodel other{&context};
            for (size_t at = 0; at < span() / sizeof(uintptr_t); at++) {
                if (word(top, at) != word(other, at)) found.push_back(at);
            }
        }
        Verilated::threadContextp(own);
        return found;
    }

public:
    static constexpr bool CAN_SAVE = true;

    explicit State(Vmodel& top) : syms{*top.rootp->vlSymsp} {
        static const std::vector<size_t> places = find_pointers(top);
        for (size_t at : places) pointers.emplace_back(at, word(top, at));
    }

    size_t size() const { return span() + 1; }

    void write(uint8_t* bytes) const {
        std::memcpy(bytes, static_cast<void*>(&syms.TOP), span());
        for (auto [at, pointer] : pointers) std::memset(bytes + at * sizeof pointer, 0, sizeof pointer);
        bytes[span()] = syms.__Vm_didInit;
    }

    void read(const uint8_t* bytes, size_t) {
        std::memcpy(static_cast<void*>(&syms.TOP), bytes, span());
        for (auto [at, pointer] : pointers) {
            std::memcpy(reinterpret_cast<char*>(&syms.TOP) + at * sizeof pointer, &pointer, sizeof pointer);
        }
        syms.__Vm_didInit = bytes[span()];
    }
};

#elif defined(RTLMON_STREAMED)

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

// Verilator's --savable, in memory.
class State {
    Vmodel& top;
    Saver saver;
    Restorer restorer;

public:
    static constexpr bool CAN_SAVE = true;

    explicit State(Vmodel& top) : top{top} {}

    size_t size() {
        saver.bytes.clear();
        saver << top;
        saver.flush();
        return saver.bytes.size();
    }

    void write(uint8_t* bytes) const { std::memcpy(bytes, saver.bytes.data(), saver.bytes.size()); }

    void read(const uint8_t* bytes, size_t size) {
        restorer.start(bytes, size);
        restorer >> top;
    }
};

#else

struct State {
    static constexpr bool CAN_SAVE = false;

    explicit State(Vmodel&) {}
    size_t size() const { std::abort(); }
    void write(uint8_t*) const { std::abort(); }
    void read(const uint8_t*, size_t) { std::abort(); }
};

#endif
