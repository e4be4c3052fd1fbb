// Ends an evaluation that hangs in the user's C code, whose loops cannot be made to count their turns.
#if defined(RTLMON_CALLS_C) && defined(__linux__)

#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

// It counts the thread's processor time, so code that waits for a socket or a terminal is left alone.
class Watchdog {
    sigjmp_buf way_out;
    timer_t timer;
    bool has_timer;
    volatile sig_atomic_t is_inside = false, is_overdue = false;

    static void on_timer(int, siginfo_t* info, void*) {
        Watchdog* const self = static_cast<Watchdog*>(info->si_value.sival_ptr);
        if (self->is_inside && self->is_overdue) siglongjmp(self->way_out, 1);
        self->is_overdue = true;
    }

public:
    Watchdog() {
        struct sigaction action {};
        action.sa_sigaction = on_timer;
        action.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART;
        sigaction(SIGRTMIN, &action, nullptr);
        sigevent event{};
        event.sigev_notify = SIGEV_THREAD_ID;
        event.sigev_signo = SIGRTMIN;
        event.sigev_value.sival_ptr = this;
        event._sigev_un._tid = syscall(SYS_gettid);
        has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
        const char* const given = std::getenv("RTLMON_DPI_SECONDS");
        const timespec limit{given ? std::atol(given) : 30, 0};
        const itimerspec every{limit, limit};
        if (has_timer) timer_settime(timer, 0, &every, nullptr);
    }

    ~Watchdog() {
        if (has_timer) timer_delete(timer);
    }

    template <class Step>
    void run(Step step) {
        struct Leaving {
            volatile sig_atomic_t& is_inside;
            ~Leaving() { is_inside = false; }
        } leaving{is_inside};
        if (sigsetjmp(way_out, 0)) throw std::runtime_error{"a DPI function does not return"};
        is_overdue = false;
        is_inside = true;
        step();
    }
};

#else

struct Watchdog {
    template <class Step>
    void run(Step step) {
        step();
    }
};

#endif
