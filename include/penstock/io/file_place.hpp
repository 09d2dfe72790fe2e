#pragma once

#include <penstock/io/file_input.hpp>
#include <penstock/io/file_output.hpp>
#include <penstock/io/place.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

class file_place final : public place_kind {
public:
    explicit file_place(std::vector<std::string> paths, bool literal = false)
        : paths_(std::move(paths)), literal_(literal) {}

    std::string name() const override {
        if (paths_.size() > 3) return fmt::format("{} and {} more", paths_[0], paths_.size() - 1);
        std::string names;
        for (std::string const& path : paths_) add_to_list(names, path);
        return names;
    }

    bool has_separate_inputs() const override { return true; }

    bool has_old_output() const override {
        struct stat status{};
        return paths_.size() == 1 && ::stat(paths_[0].c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
               status.st_size > 0;
    }

    std::string identity() const override {
        return paths_.size() == 1 ? real_target(paths_[0]).string() : place_kind::identity();
    }

    input_series read(cancellation const& stop) const override {
        if (paths_.empty() && !literal_) fail(cause::usage, "the list of files to read is empty");
        for (std::string const& path : paths_) stop.announce_path(path);
        std::vector<std::string> files;
        for (std::string const& path : paths_)
            for (std::string& file : literal_ ? std::vector{path} : matching_files(path))
                files.push_back(std::move(file));
        if (stop.is_watched())
            for (std::string const& file : files)
                if (struct stat status{}; ::stat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode))
                    stop.expect_bytes(static_cast<std::uint64_t>(status.st_size));
        return [files = std::move(files), stop, next = std::size_t{0}]() mutable -> std::optional<input> {
            if (next == files.size()) return std::nullopt;
            return open_file(files[next++], stop);
        };
    }

    std::shared_ptr<byte_writer> write(write_context const& run) const override {
        if (paths_.size() != 1) fail(cause::usage, "an output is one file, but {} were named", paths_.size());
        return create_file(paths_[0], run.outputs, run.for_rejects);
    }

private:
    std::vector<std::string> paths_;
    bool literal_;
};

template <class>
std::shared_ptr<place_kind const> files_at(std::vector<std::string> paths, bool literal) {
    return std::make_shared<file_place>(std::move(paths), literal);
}

} // namespace penstock::detail
