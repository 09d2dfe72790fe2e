#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/io/descriptor.hpp>
#include <penstock/io/file_input.hpp>

#include <sys/stat.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

/// A pattern for `mkstemp` and `mkdtemp` in the folder for temporary files.
inline std::string temporary_pattern() {
    char const* const folder = std::getenv("TMPDIR");
    return fmt::format("{}/penstock-XXXXXX", folder != nullptr && *folder != 0 ? folder : "/tmp");
}

/// Bytes that wait on disk, in a private file without a name. They are written, and then read once.
class scratch_file {
public:
    scratch_file() {
        std::string path = temporary_pattern();
        file_ = descriptor(::mkostemp(path.data(), O_CLOEXEC));
        if (!file_) fail_system(temporary_pattern(), "create");
        ::unlink(path.c_str());
    }

    void write(std::string_view bytes) { write_all(file_.get(), bytes, name); }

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

} // namespace penstock::detail
