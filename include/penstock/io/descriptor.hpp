#pragma once

#include <penstock/value/error.hpp>

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

/// Owns a file descriptor.
class descriptor {
public:
    descriptor() = default;
    explicit descriptor(int number) : number_(number) {}
    descriptor(descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
    descriptor& operator=(descriptor&& other) noexcept {
        std::swap(number_, other.number_);
        return *this;
    }
    ~descriptor() {
        if (number_ >= 0) ::close(number_);
    }

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_ = -1;
};

/// Makes a system call again for as long as a signal interrupts it.
template <class Call>
auto uninterrupted(Call call) {
    auto result = call();
    while (result < 0 && errno == EINTR) result = call();
    return result;
}

/// While it lives, this thread's writes to a closed pipe fail with EPIPE and raise no signal.
class quiet_pipes {
public:
    quiet_pipes() {
        sigemptyset(&pipe_signal_);
        sigaddset(&pipe_signal_, SIGPIPE);
        ::pthread_sigmask(SIG_BLOCK, &pipe_signal_, &old_mask_);
    }
    quiet_pipes(quiet_pipes const&) = delete;
    quiet_pipes& operator=(quiet_pipes const&) = delete;
    ~quiet_pipes() {
        int const code = errno;
        timespec const now{};
        if (sigismember(&old_mask_, SIGPIPE) == 0) ::sigtimedwait(&pipe_signal_, nullptr, &now);
        ::pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
        errno = code;
    }

private:
    sigset_t pipe_signal_{};
    sigset_t old_mask_{};
};

/// Makes the names in a folder last through a power cut, where its file system can.
inline void sync_folder(std::string const& path) {
    if (descriptor const folder{::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)}) ::fsync(folder.get());
}

inline void write_all(int file, std::string_view bytes, std::string_view name) {
    while (!bytes.empty()) {
        auto const count = uninterrupted([&] { return ::write(file, bytes.data(), bytes.size()); });
        if (count >= 0) bytes.remove_prefix(static_cast<std::size_t>(count));
        else if (pollfd wanted{file, POLLOUT, 0}; errno == EAGAIN) ::poll(&wanted, 1, -1);
        else fail_system(name, "write");
    }
}

} // namespace penstock::detail
