#pragma once

#include <penstock/engine/monitor.hpp>

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <ctime>
#include <utility>

namespace penstock::detail {

/// While it lives, Ctrl-C, SIGTERM and SIGHUP interrupt a run. One at a time.
class signal_guard {
public:
    explicit signal_guard(monitor watch) : watch_(std::move(watch)) {
        caught_ = 0;
        target_ = &watch_;
        struct sigaction action{};
        action.sa_handler = &handle;
        action.sa_flags = SA_RESTART;
        sigfillset(&action.sa_mask);
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            ::sigaction(numbers[i], nullptr, &old_[i]);
            // Whoever started the program, such as nohup, has said that this signal is not meant for it.
            if (old_[i].sa_handler != SIG_IGN) ::sigaction(numbers[i], &action, nullptr);
        }
    }
    signal_guard(signal_guard const&) = delete;
    signal_guard& operator=(signal_guard const&) = delete;
    ~signal_guard() {
        for (std::size_t i = 0; i < numbers.size(); ++i) ::sigaction(numbers[i], &old_[i], nullptr);
        target_ = nullptr;
    }

    /// The signal that interrupted the last run, or 0.
    static int caught() { return caught_; }

private:
    static constexpr std::array numbers{SIGINT, SIGTERM, SIGHUP};

    // A signal that is repeated after a while ends a program that is stuck in the user's own code. One that comes at
    // once is an echo: supervisors signal both the process and its group.
    static void handle(int number) {
        constexpr std::int64_t patience_ms = 2000;
        timespec clock{};
        ::clock_gettime(CLOCK_MONOTONIC, &clock);
        std::int64_t const now = std::int64_t{clock.tv_sec} * 1000 + clock.tv_nsec / 1'000'000;
        if (caught_ == 0) {
            caught_at_ = now;
            caught_ = number;
            if (monitor const* const watch = target_) watch->interrupt();
        } else if (now - caught_at_ >= patience_ms) {
            static_cast<void>(std::signal(number, SIG_DFL));
            static_cast<void>(std::raise(number));
        }
    }

    static inline std::atomic<monitor const*> target_ = nullptr;
    static inline std::atomic<int> caught_ = 0;
    static inline std::atomic<std::int64_t> caught_at_ = 0;

    monitor watch_;
    std::array<struct sigaction, numbers.size()> old_{};
};

} // namespace penstock::detail
