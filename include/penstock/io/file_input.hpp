#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/io/descriptor.hpp>
#include <penstock/io/file_swap.hpp>

#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

namespace penstock::detail {

class file_reader final : public sized_reader {
public:
    file_reader(descriptor file, std::string name, struct stat const& status, cancellation progress = {})
        : sized_reader(static_cast<std::uint64_t>(status.st_size)), file_(std::move(file)), name_(std::move(name)),
          opened_(status), progress_(std::move(progress)) {}

    void read_at(char* into, std::size_t count, std::uint64_t offset) const override {
        for (std::size_t done = 0; done < count;) {
            auto const got = uninterrupted(
                [&] { return ::pread(file_.get(), into + done, count - done, static_cast<off_t>(offset + done)); });
            if (got < 0) fail_system(name_, "read");
            if (got == 0) changed();
            done += static_cast<std::size_t>(got);
        }
        progress_.count_bytes(count);
    }

    void check_unchanged() const override {
        struct stat now{};
        if (::fstat(file_.get(), &now) != 0) fail_system(name_, "read");
        if (now.st_size != opened_.st_size || now.st_mtim.tv_sec != opened_.st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != opened_.st_mtim.tv_nsec)
            changed();
    }

private:
    [[noreturn]] void changed() const { fail(cause::outside, "{}: the file changed while it was being read", name_); }

    descriptor file_;
    std::string name_;
    struct stat opened_;
    cancellation progress_;
};

/// Reads a pipe, terminal or device, and gives up waiting when the run is over.
class stream_reader final : public byte_reader {
public:
    stream_reader(descriptor file, std::string name, cancellation stop)
        : file_(std::move(file)), name_(std::move(name)), stop_(std::move(stop)) {
        stop_.expect_waits();
    }

    std::size_t read(char* into, std::size_t most) override {
        while (true) {
            stop_.check();
            if (pollfd wanted{file_.get(), POLLIN, 0}; ::poll(&wanted, 1, patience.count()) <= 0) continue;
            auto const count = ::read(file_.get(), into, most);
            if (count >= 0) return static_cast<std::size_t>(count);
            if (errno != EINTR && errno != EAGAIN) fail_system(name_, "read");
        }
    }

private:
    descriptor file_;
    std::string name_;
    cancellation stop_;
};

inline input open_file(std::string const& path, cancellation const& stop) {
    struct stat status{};
    // A named pipe would wait for its writer here, where nothing can stop it.
    int const no_wait = ::stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode) ? O_NONBLOCK : 0;
    descriptor file(uninterrupted([&] { return ::open(path.c_str(), O_RDONLY | O_CLOEXEC | no_wait); }));
    if (!file || ::fstat(file.get(), &status) != 0) fail_system(path, "open");
    // Files that the kernel makes up claim to be empty.
    if (S_ISREG(status.st_mode) && status.st_size > 0)
        return {path, std::make_unique<file_reader>(std::move(file), path, status, stop)};
    return {path, std::make_unique<stream_reader>(std::move(file), path, stop)};
}

/// The file of this name, or else the files that it matches as a pattern, in byte order.
inline std::vector<std::string> matching_files(std::string const& pattern) {
    if (pattern.find_first_of("*?[") == std::string::npos || ::access(pattern.c_str(), F_OK) == 0) return {pattern};
    glob_t found{};
    std::unique_ptr<glob_t, void (*)(glob_t*)> const release(&found, &::globfree);
    auto const unreadable = [](char const*, int code) { return code == ENOENT || code == ENOTDIR ? 0 : 1; };
    int const status =
        ::glob(pattern.c_str(), GLOB_MARK | GLOB_NOSORT, unreadable, &found); // NOLINT(concurrency-mt-unsafe)
    if (status != 0 && status != GLOB_NOMATCH) fail(cause::outside, "{}: a folder cannot be listed", pattern);
    std::vector<std::string> paths;
    for (std::size_t i = 0; i < found.gl_pathc; ++i)
        if (!std::string_view(found.gl_pathv[i]).ends_with('/') && !file_swap::is_placeholder(found.gl_pathv[i]))
            paths.emplace_back(found.gl_pathv[i]);
    if (paths.empty()) fail(cause::outside, "{}: no file matches", pattern);
    std::ranges::sort(paths);
    return paths;
}

} // namespace penstock::detail
