#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/io/descriptor.hpp>
#include <penstock/io/transaction.hpp>

#include <sys/stat.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace penstock::detail {

/// Writes to a pipe, terminal or device, where nothing can be taken back.
class stream_writer final : public byte_writer {
public:
    stream_writer(descriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {}

    void write(std::string_view bytes) override {
        quiet_pipes const quiet;
        write_all(file_.get(), bytes, name_);
    }

private:
    descriptor file_;
    std::string name_;
};

/// A file that is written beside its target, synced, and renamed over it.
class atomic_file final : public byte_writer, public participant {
public:
    atomic_file(std::string name, std::filesystem::path target, bool is_private)
        : name_(std::move(name)), target_(std::move(target)), is_private_(is_private) {
        bool const replaces = ::access(target_.c_str(), F_OK) == 0;
        if (replaces && ::access(target_.c_str(), W_OK) != 0) fail_system(name_, "write");
        mode_t const mode = is_private || replaces ? 0600 : 0666;
        // A file without a name vanishes even if the process is killed. Not every file system has them.
        file_ = descriptor(::open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
        if (file_ && ::access(own_path().c_str(), F_OK) == 0) return;
        std::string path = unused_path();
        file_ = descriptor(::open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode));
        if (!file_) fail_system(name_, "create");
        temporary_ = std::move(path);
    }
    atomic_file(atomic_file const&) = delete;
    atomic_file& operator=(atomic_file const&) = delete;
    ~atomic_file() override {
        if (!temporary_.empty()) ::unlink(temporary_.c_str());
    }

    std::string name() const override { return name_; }
    void write(std::string_view bytes) override { write_all(file_.get(), bytes, name_); }

    void prepare() override {
        if (struct stat old{}; !is_private_ && ::stat(target_.c_str(), &old) == 0) {
            // If the old group cannot be kept, its rights must not pass to ours.
            bool const same_group = ::fchown(file_.get(), old.st_uid, old.st_gid) == 0 ||
                                    ::fchown(file_.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
            if (::fchmod(file_.get(), old.st_mode & (same_group ? 0777 : 0707)) != 0)
                fail_system(name_, "set permissions");
        }
        if (::fsync(file_.get()) != 0) fail_system(name_, "write");
        if (!temporary_.empty()) return;
        std::string path = unused_path();
        if (::linkat(AT_FDCWD, own_path().c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0)
            fail_system(name_, "create");
        temporary_ = std::move(path);
    }

    void commit() override {
        if (::rename(temporary_.c_str(), target_.c_str()) != 0) fail_system(name_, "replace");
        temporary_.clear();
        if (descriptor const folder{::open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)})
            ::fsync(folder.get());
    }

private:
    std::string own_path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

    std::string unused_path() const {
        std::uint64_t number = 0;
        if (::getentropy(&number, sizeof number) != 0) fail_system(name_, "create");
        return target_.parent_path() / fmt::format(".penstock-{:016x}", number);
    }

    std::string name_;
    std::filesystem::path target_;
    bool is_private_;
    descriptor file_;
    std::string temporary_;
};

/// Where a write to `path` lands, after all symbolic links, also ones that point to no file yet.
inline std::filesystem::path real_target(std::string const& path) {
    namespace fs = std::filesystem;
    try {
        fs::path target = fs::weakly_canonical(fs::absolute(path));
        for (int links = 0; links < 40 && fs::is_symlink(target); ++links)
            target = fs::weakly_canonical(target.parent_path() / fs::read_symlink(target));
        return target;
    } catch (fs::filesystem_error const& problem) {
        fail_system(path, "create", problem.code().value());
    }
}

inline std::shared_ptr<byte_writer> create_file(std::string const& path, transaction& outputs, bool is_private) {
    // A name for one of our own descriptors must not be replaced, even if a regular file is behind it.
    bool const is_descriptor = path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/");
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && (is_descriptor || !S_ISREG(status.st_mode))) {
        descriptor file(uninterrupted([&] { return ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC); }));
        if (!file) fail_system(path, "write");
        return std::make_shared<stream_writer>(std::move(file), path);
    }
    std::filesystem::path const target = real_target(path);
    outputs.reserve(target, path);
    auto file = std::make_shared<atomic_file>(path, target, is_private);
    outputs.add(file);
    return file;
}

} // namespace penstock::detail
