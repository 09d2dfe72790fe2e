#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/io/descriptor.hpp>
#include <penstock/io/transaction.hpp>

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <climits>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>

namespace penstock::detail {

/// Writes to a pipe, terminal or device, where nothing can be taken back.
class stream_writer final : public byte_writer {
public:
    stream_writer(descriptor file, std::string name, cancellation stop)
        : file_(std::move(file)), name_(std::move(name)), stop_(std::move(stop)) {}

    void write(std::string_view bytes) override {
        quiet_pipes const quiet;
        while (!bytes.empty()) {
            std::string_view const part = bytes.substr(0, await_room());
            write_all(file_.get(), part, name_);
            bytes.remove_prefix(part.size());
        }
    }

private:
    /// How much can be written without a wait that an interrupt could not end. The descriptor may be shared with
    /// other programs, so it has to stay blocking.
    std::size_t await_room() const {
        int const capacity = stop_.is_watched() ? ::fcntl(file_.get(), F_GETPIPE_SZ) : -1;
        if (capacity <= 0) return std::string_view::npos;
        for (pollfd wanted{file_.get(), POLLOUT, 0}; ::poll(&wanted, 1, patience.count()) <= 0;) stop_.check();
        int unread = 1;
        ::ioctl(file_.get(), FIONREAD, &unread);
        return static_cast<std::size_t>(unread == 0 ? capacity : PIPE_BUF);
    }

    descriptor file_;
    std::string name_;
    cancellation stop_;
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
        sync();
        if (!temporary_.empty()) return;
        std::string path = unused_path();
        move_to(path);
        temporary_ = std::move(path);
    }

    void commit() override {
        move_to(target_);
        sync_folder(target_.parent_path());
    }

    /// Gives it the permissions of the file that it replaces, and brings it to the disk.
    void sync() const {
        if (struct stat old{}; !is_private_ && ::stat(target_.c_str(), &old) == 0) take_permissions(old);
        if (::fsync(file_.get()) != 0) fail_system(name_, "write");
    }

    /// Gives it a name on its file system, under which it stays.
    void move_to(std::string const& path) {
        if (temporary_.empty()) {
            if (::linkat(AT_FDCWD, own_path().c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) != 0)
                fail_system(name_, "create");
        } else if (::rename(temporary_.c_str(), path.c_str()) != 0) {
            fail_system(name_, "replace");
        }
        temporary_.clear();
    }

private:
    void take_permissions(struct stat const& old) const {
        // If the old group cannot be kept, its rights must not pass to ours.
        bool const same_group = ::fchown(file_.get(), old.st_uid, old.st_gid) == 0 ||
                                ::fchown(file_.get(), static_cast<uid_t>(-1), old.st_gid) == 0;
        // With an access list, the group's bits are only a mask; alone they would let the whole group in.
        constexpr char const* access_list = "system.posix_acl_access";
        buffer<char> list;
        constexpr std::size_t most = 1 << 16;
        auto const size = same_group ? ::getxattr(target_.c_str(), access_list, list.room(most), most) : 0;
        if (size <= 0) ::fremovexattr(file_.get(), access_list);
        if ((size > 0 && ::fsetxattr(file_.get(), access_list, list.data(), static_cast<std::size_t>(size), 0) != 0) ||
            ::fchmod(file_.get(), old.st_mode & (same_group ? 0777 : 0707)) != 0)
            fail_system(name_, "set permissions");
    }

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

/// A named pipe would wait for its reader inside `open`, where nothing can stop it.
inline descriptor open_stream(std::string const& path, bool is_pipe, cancellation const& stop) {
    int const flags = O_WRONLY | O_APPEND | O_CLOEXEC | (is_pipe ? O_NONBLOCK : 0);
    while (true) {
        if (descriptor file{uninterrupted([&] { return ::open(path.c_str(), flags); })}) return file;
        if (!is_pipe || errno != ENXIO) fail_system(path, "write");
        stop.check();
        ::poll(nullptr, 0, patience.count());
    }
}

inline std::shared_ptr<byte_writer> create_file(std::string const& path, transaction& outputs, bool is_private) {
    // A name for one of our own descriptors must not be replaced, even if a regular file is behind it.
    bool const is_descriptor = path == "/dev/stdout" || path == "/dev/stderr" || path.starts_with("/dev/fd/");
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0 && (is_descriptor || !S_ISREG(status.st_mode))) {
        descriptor file = open_stream(path, S_ISFIFO(status.st_mode), outputs.stop());
        return std::make_shared<stream_writer>(std::move(file), path, outputs.stop());
    }
    std::filesystem::path const target = real_target(path);
    outputs.reserve(target, path);
    auto file = std::make_shared<atomic_file>(path, target, is_private);
    outputs.add(file);
    return file;
}

} // namespace penstock::detail
