#pragma once

#include <penstock/engine/monitor.hpp>
#include <penstock/job/ticker.hpp>
#include <penstock/job/watching/progress_line.hpp>

#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace penstock {

struct progress_options {
    int descriptor = STDERR_FILENO;
    /// Between two drawings, and before the first, so that a short run shows nothing.
    std::chrono::milliseconds interval{200};
};

/// While it lives, shows how far a watched run has got, if the descriptor is a terminal. It leaves nothing behind.
class progress_bar {
public:
    explicit progress_bar(monitor watch, progress_options options = {}) : watch_(std::move(watch)), options_(options) {
        char const* const terminal = std::getenv("TERM");
        if (::isatty(options_.descriptor) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb"))
            painter_.emplace(options_.interval, [this] { paint(); });
    }
    progress_bar(progress_bar const&) = delete;
    progress_bar& operator=(progress_bar const&) = delete;
    ~progress_bar() {
        painter_.reset();
        erase();
    }

    /// Erases the bar and calls `print`, whose lines then stand above it. Any thread may call it.
    void above(std::function<void()> const& print) {
        std::scoped_lock const lock(mutex_);
        erase();
        print();
    }

private:
    void paint() {
        // A caller of `above` may hold a lock of the run's, which `now` needs, so that comes before the lock here.
        std::chrono::duration<double> const taken = std::chrono::steady_clock::now() - started_;
        std::string const text = line_.next(watch_.now(), taken.count(), width());
        std::scoped_lock const lock(mutex_);
        if (is_in_background()) return;
        send(fmt::format("\r{}\x1b[K", text));
        is_shown_ = true;
    }

    /// The last column is left free, since some terminals wrap when it is written.
    std::size_t width() const {
        winsize size{};
        return ::ioctl(options_.descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1U : 79U;
    }

    bool is_in_background() const {
        pid_t const foreground = ::tcgetpgrp(options_.descriptor);
        return foreground > 0 && foreground != ::getpgrp();
    }

    void erase() {
        if (std::exchange(is_shown_, false)) send("\r\x1b[K");
    }

    /// A terminal that has gone away is no reason to fail a run.
    void send(std::string_view bytes) const {
        [[maybe_unused]] auto const written = ::write(options_.descriptor, bytes.data(), bytes.size());
    }

    monitor watch_;
    progress_options options_;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
    detail::progress_line line_;
    std::mutex mutex_;
    bool is_shown_ = false;
    std::optional<detail::ticker> painter_;
};

} // namespace penstock
