#pragma once

#include <penstock/io/scratch_file.hpp>

#include <filesystem>
#include <string>
#include <system_error>

namespace penstock::detail {

/// A private temporary folder that goes with the object.
class scratch_folder {
public:
    scratch_folder() : path_(std::filesystem::absolute(temporary_pattern())) {
        if (::mkdtemp(path_.data()) == nullptr) fail_system(temporary_pattern(), "create");
    }
    scratch_folder(scratch_folder const&) = delete;
    scratch_folder& operator=(scratch_folder const&) = delete;
    ~scratch_folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    /// It is absolute.
    std::string const& path() const { return path_; }

private:
    std::string path_;
};

} // namespace penstock::detail
