#pragma once

#include "support/test.hpp"

#include <penstock/io/process.hpp>

#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <functional>
#include <thread>

// Faults that take a process of their own.
namespace test::faults {

using clock = std::chrono::steady_clock;

/// Runs `work` in a child process, which is killed after any `delay`. Gives "killed", or what `error_of` would.
inline string in_child(std::function<void()> const& work, optional<clock::duration> delay = {}) {
    ps::detail::pipe_ends report("the child");
    static_cast<void>(std::fflush(nullptr));
    pid_t const child = ::fork();
    if (child == 0) {
        ps::detail::write_all(report.writing.get(), error_of(work), "the parent");
        ::_exit(0);
    }
    report.writing = {};
    if (delay) {
        std::this_thread::sleep_for(*delay);
        ::kill(child, SIGKILL);
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    if (status != 0) return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL ? "killed" : "crashed";
    string said(4096, '\0');
    said.resize(static_cast<std::size_t>(std::max<ssize_t>(::read(report.reading.get(), said.data(), said.size()), 0)));
    return said;
}

/// A limit on the size of files fails the same writes as a full disk, and needs no privileges.
inline void leave_room(rlim_t bytes) {
    rlimit const room{bytes, bytes};
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    ::setrlimit(RLIMIT_FSIZE, &room);
}

/// Kills this process as it returns from the `count`th call that changes a name in `path`.
inline void die_at_change(string const& path, int count) {
    static std::atomic<int> left;
    left = count;
    static_cast<void>(std::signal(SIGIO, [](int) {
        if (--left == 0) static_cast<void>(std::raise(SIGKILL));
    }));
    int const events = ::inotify_init1(IN_CLOEXEC);
    ::inotify_add_watch(events, path.c_str(), IN_CREATE | IN_DELETE | IN_MOVED_TO);
    ::fcntl(events, F_SETOWN, ::getpid());
    ::fcntl(events, F_SETFL, O_ASYNC);
}

/// Kills `work` at seeded moments within the time that it takes. `check` follows each run, and undoes it.
inline void kill_at_random(std::function<void()> const& work, std::function<void(bool finished)> const& check) {
    auto const start = clock::now();
    REQUIRE(in_child(work) == "no error");
    clock::duration const whole = clock::now() - start;
    check(true);
    std::mt19937 random(8); // NOLINT(cert-msc51-cpp)
    for (int const fifth : {0, 1, 2, 3, 4}) {
        string const outcome = in_child(work, whole * (200 * fifth + static_cast<int>(random() % 200)) / 1000);
        CHECK_THAT(outcome, has("killed") || has("no error"));
        check(outcome == "no error");
    }
}

} // namespace test::faults
