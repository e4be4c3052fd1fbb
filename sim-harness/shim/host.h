// What the design's system tasks reach: its output, random numbers and files, and the ways in which it can end.

namespace {

// Ends a seed, as a fault of the design.
struct Stop : std::runtime_error {
    int line;

    explicit Stop(const std::string& reason, int line = 0) : runtime_error{reason}, line{line} {}
};

// Ends the whole run, because something that the design needs is missing or damaged.
struct SetupError : std::runtime_error {
    using runtime_error::runtime_error;
};

// SplitMix64
struct Random {
    uint64_t seed, position;

    uint64_t next() {
        uint64_t mixed = position += 0x9e3779b97f4a7c15;
        mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
        mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
        return mixed ^ mixed >> 31;
    }
};

struct Host;
thread_local Host* running = nullptr;

// All models of a library share one solver, which some versions of Verilator do not lock. So they take turns. Once it has
// failed, Verilator would fail each randomize in silence.
struct {
    std::mutex turn;
    std::string failure;
} solver;

constexpr size_t OUTPUT_KEPT = 1024;

// It is running from its construction on, since a model's constructor may draw random numbers.
struct Host {
    Random random;
    std::string directory;
    uint32_t turns = 0;
    bool echoes = true;
    std::string output;
    const char* dpi_function = nullptr;

    explicit Host(const RtlmonSetup& setup) : random{setup.seed, setup.seed}, directory{setup.directory} {
        running = this;
    }
};

// Who is to blame for what has just happened in C code.
std::string culprit() {
    const char* const function = std::exchange(running->dpi_function, nullptr);
    return function ? "the DPI function `" + std::string{function} + "`" : "C code in the model";
}

using File = std::unique_ptr<FILE, int (*)(FILE*)>;

std::string find_memory_file(const std::string& name) {
    const bool is_relative = name.rfind('/', 0) != 0;
    const std::string beside = running->directory.empty() || !is_relative ? name : running->directory + "/" + name;
    for (const std::string& path : {beside, name}) {
        struct stat status;
        if (stat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode)) return path;
    }

    const std::string places = beside == name ? "" : " in " + running->directory + " or the working directory";
    throw SetupError{"cannot find the memory file `" + name + "`" + places};
}

// Older Verilators drop a last word that has no line end after it. Gives a copy that has one, or null if none is needed.
File with_line_end(const std::string& path) {
    const auto unreadable = [&] { return SetupError{"cannot read the memory file " + path + ": " + strerror(errno)}; };
    const File file{std::fopen(path.c_str(), "r"), std::fclose};
    if (!file) throw unreadable();
    if (std::fseek(file.get(), -1, SEEK_END) != 0 || std::fgetc(file.get()) == '\n') return {nullptr, std::fclose};

    File copy{std::tmpfile(), std::fclose};
    if (!copy) throw unreadable();
    std::rewind(file.get());
    char block[4096];
    while (const size_t size = std::fread(block, 1, sizeof block, file.get())) std::fwrite(block, 1, size, copy.get());
    std::fputc('\n', copy.get());
    if (std::fflush(copy.get()) != 0 || std::ferror(copy.get())) throw unreadable();
    std::rewind(copy.get());
    return copy;
}

}  // namespace

void rtlmon_read_memory(const std::string& name, const std::function<void(const std::string&)>& read) {
    const std::string path = find_memory_file(name);
    const File copy = with_line_end(path);
    try {
        read(copy ? "/dev/fd/" + std::to_string(fileno(copy.get())) : path);
    } catch (const Stop& stop) {
        // Verilator counts these lines from 0.
        const std::string place = path + ", line " + std::to_string(stop.line + 1);
        throw SetupError{"cannot read the memory file " + place + ": " + stop.what()};
    }
}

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

uint64_t rtlmon_random() { return running->random.next(); }

// One argument always starts the same sequence within a seed, and another in the next seed.
void rtlmon_reseed(uint32_t seed) {
    Random& random = running->random;
    random.position = random.seed;
    random.position = random.next() ^ seed;
}

const char* rtlmon_enter_dpi(const char* function) { return std::exchange(running->dpi_function, function); }

void rtlmon_timed_turn() { rtlmon_turn(running->turns); }

void rtlmon_hang() { throw Stop{"a loop in the design does not end"}; }

void vl_finish(const char*, int, const char*) { Verilated::threadContextp()->gotFinish(true); }

// A handler that returned would leave Verilator looping.
void vl_fatal(const char*, int line, const char*, const char* message) { throw Stop{message, line}; }

void vl_stop(const char*, int, const char*) { throw Stop{running->output.empty() ? "$stop" : running->output}; }

void vl_warn(const char* file, int line, const char*, const char* message) {
    if (std::strstr(message, "Unable to communicate with SAT solver")) {
        throw SetupError{solver.failure = "randomize needs the solver z3 for its constraints; put it on the PATH"};
    }
    if (std::strstr(message, "Solver ") || std::strstr(message, "solver's response")) {
        throw SetupError{solver.failure = std::string{"randomize cannot solve its constraints: "} + message};
    }
    if (std::strstr(message, "Encountered #0 delay")) {
        throw SetupError{"this Verilator resumes too early after `#0`; `rtlmon doctor --install` installs one that does not"};
    }
    if (file && *file) {
        rtlmon_printf("%%Warning: %s:%d: %s\n", file, line, message);
    } else {
        rtlmon_printf("%%Warning: %s\n", message);
    }
}
