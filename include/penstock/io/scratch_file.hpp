#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/io/descriptor.hpp>
#include <penstock/io/file_input.hpp>

#include <sys/stat.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace penstock::detail {

inline std::string temporary_folder() {
    char const* const folder = std::getenv("TMPDIR");
    return folder != nullptr && *folder != 0 ? folder : "/tmp";
}

/// A pattern for `mkstemp` and `mkdtemp` in the folder for temporary files.
inline std::string temporary_pattern() { return temporary_folder() + "/penstock-XXXXXX"; }

/// Bytes that wait on disk, in a private file without a name. They are written in order and then read once, or
/// written and read at offsets.
class scratch_file {
public:
    scratch_file() {
        // Such a file never has a name, so not even a kill can leave it behind. Not all file systems have them.
        file_ = descriptor(::open(temporary_folder().c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
        if (file_) return;
        std::string path = temporary_pattern();
        file_ = descriptor(::mkostemp(path.data(), O_CLOEXEC));
        if (!file_) fail_system(temporary_pattern(), "create");
        ::unlink(path.c_str());
    }

    void write(std::string_view bytes) { write_all(file_.get(), bytes, name); }

    /// On any thread.
    void write_at(std::uint64_t offset, std::string_view bytes) const {
        for (std::size_t done = 0; done < bytes.size();) {
            auto const count = uninterrupted([&] {
                return ::pwrite(file_.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
            });
            if (count < 0) {
                std::string const why = std::generic_category().message(errno);
                fail(cause::outside,
                     "cannot write a temporary file in {}: {}; make room there, set TMPDIR to another folder, or "
                     "raise .memory_limit",
                     temporary_folder(), why);
            }
            done += static_cast<std::size_t>(count);
        }
    }

    /// On any thread, for bytes that have been written.
    void read_at(std::uint64_t offset, char* into, std::size_t size) const {
        for (std::size_t done = 0; done < size;) {
            auto const count = uninterrupted(
                [&] { return ::pread(file_.get(), into + done, size - done, static_cast<off_t>(offset + done)); });
            if (count < 0) fail_system(name, "read");
            if (count == 0) fail(cause::outside, "{} has been cut short", name);
            done += static_cast<std::size_t>(count);
        }
    }

    /// The file, positioned at its start.
    descriptor rewound() && {
        if (::lseek(file_.get(), 0, SEEK_SET) != 0) fail_system(name, "read");
        return std::move(file_);
    }

    std::unique_ptr<byte_reader> reader() && {
        struct stat status{};
        if (::fstat(file_.get(), &status) != 0) fail_system(name, "read");
        return std::make_unique<file_reader>(std::move(file_), name, status);
    }

private:
    static constexpr char const* name = "a temporary file";

    descriptor file_;
};

/// An input's bytes such that they can be read by position, for a format whose directory is at its end. A stream is
/// copied to a temporary file, and refused if it is longer than `most`, the value of `option`.
inline std::unique_ptr<byte_reader> by_position(input from, std::uint64_t most = UINT64_MAX,
                                                std::string_view option = {}) {
    if (from.bytes->size()) return std::move(from.bytes);
    scratch_file copy;
    std::uint64_t size = 0;
    for (buffer<char> block; from.bytes->read_into(block, std::size_t{256} << 10) > 0; block.clear()) {
        size += block.size();
        if (size > most) fail(cause::data, "{}: the input goes past the {} of {}", from.name, option, most);
        copy.write(block.text());
    }
    return std::move(copy).reader();
}

} // namespace penstock::detail
