#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/io/compression.hpp>
#include <penstock/io/encoding.hpp>
#include <penstock/io/file_input.hpp>
#include <penstock/io/file_output.hpp>
#include <penstock/io/transaction.hpp>

#include <concepts>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace penstock {

/// Opens the next input of a place; none after the last. One thread at a time.
using input_series = std::function<std::optional<input>()>;

/// What a sink needs to know about the run that opens it.
struct write_context {
    transaction& outputs;
    /// The rows are rejects: files are private to their owner, and CSV is safe to open in a spreadsheet.
    bool for_rejects = false;
    /// The name of the format that writes, such as "csv"; empty if there is none.
    std::string_view format{};
    /// How many threads a codec may start; none for an output that may be one of many.
    std::size_t threads = 0;
};

/// Derive from this to make a new kind of `place`. It describes; each run opens it anew.
class place_kind {
public:
    virtual ~place_kind() = default;
    /// Shown in plans and messages, so it never holds a secret. Its extension picks the compression of output.
    virtual std::string name() const = 0;
    /// Whether what is written here is likely to be opened in a spreadsheet.
    virtual bool is_for_spreadsheet() const { return false; }
    /// Whether each input stands alone, as a file does and a page of a reply does not.
    virtual bool has_separate_inputs() const { return false; }
    /// Whether a write would replace bytes that `read` can give.
    virtual bool has_old_output() const { return false; }
    /// Equal for places whose output lands in the same spot, so that sinks can share it. It is never shown.
    virtual std::string identity() const { return fmt::format("{}", fmt::ptr(this)); }

    virtual input_series read(cancellation const& /*stop*/) const {
        detail::fail(cause::usage, "{} cannot be read", name());
    }
    virtual std::shared_ptr<byte_writer> write(write_context const& /*run*/) const {
        detail::fail(cause::usage, "{} cannot be written", name());
    }
};

namespace detail {

class file_place final : public place_kind {
public:
    /// With `literal`, no path is taken for a pattern.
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

} // namespace detail

/// Where a format's bytes live: a path or glob, several of them, or any `place_kind`.
class place {
public:
    place(std::string path) : place(std::vector{std::move(path)}) {}
    place(char const* path) : place(std::string(path)) {}
    place(std::string_view path) : place(std::string(path)) {}
    place(std::filesystem::path const& path) : place(path.string()) {}
    place(std::initializer_list<std::string> paths) : place(std::vector(paths)) {}
    place(std::vector<std::string> paths) : place(detail::file_place(std::move(paths))) {}

    template <std::derived_from<place_kind> Kind>
    place(Kind where) : kind_(std::make_shared<Kind>(std::move(where))) {}

    /// The same place, with other limits on how far its compressed inputs may expand.
    explicit place(place where, expansion_limits limits) : kind_(std::move(where.kind_)), limits_(limits) {}

    std::string name() const { return kind_->name(); }
    bool has_separate_inputs() const { return kind_->has_separate_inputs(); }
    bool has_old_output() const { return kind_->has_old_output(); }
    std::string identity() const { return kind_->identity(); }
    bool is_for_spreadsheet() const { return kind_->is_for_spreadsheet(); }

    /// The inputs, expanded if their names say so, and as UTF-8 if they are in another `encoding`.
    input_series read(cancellation const& stop, std::string encoding = {}) const {
        return [next = kind_->read(stop), encoding = std::move(encoding), alive = kind_, limits = limits_, stop] {
            std::optional<input> found = next();
            if (!found) return found;
            if (auto const* const packed = detail::compression_for(found->name)) {
                stop.expect_state();
                found->bytes = std::make_unique<detail::limited_expansion>(
                    *packed, input{found->name, std::move(found->bytes)}, limits);
            }
            if (!encoding.empty())
                found->bytes =
                    std::make_unique<detail::decoding_reader>(input{found->name, std::move(found->bytes)}, encoding);
            return found;
        };
    }

    /// The output, which takes UTF-8 if it has an `encoding`, and is compressed if its name says so.
    std::shared_ptr<byte_writer> write(write_context const& run, std::string const& encoding = {}) const {
        auto const* const packed = detail::compression_for(name());
        std::shared_ptr<byte_writer> out = kind_->write(run);
        if (packed != nullptr) out = packed->compress(std::move(out), run.threads);
        if (!encoding.empty()) out = std::make_shared<detail::encoding_writer>(std::move(out), name(), encoding);
        return out;
    }

private:
    std::shared_ptr<place_kind const> kind_;
    expansion_limits limits_;
};

} // namespace penstock
