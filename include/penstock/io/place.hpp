#pragma once

#include <penstock/io/byte_stream.hpp>
#include <penstock/io/compression.hpp>
#include <penstock/io/transaction.hpp>

#include <concepts>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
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

/// Files, by paths or patterns. With `literal`, no path is taken for a pattern.
template <class = void>
std::shared_ptr<place_kind const> files_at(std::vector<std::string> paths, bool literal);

template <class = void>
input_series read_place(std::shared_ptr<place_kind const> const& where, cancellation const& stop, std::string encoding,
                        expansion_limits limits);
template <class = void>
std::shared_ptr<byte_writer> write_place(place_kind const& where, write_context const& run,
                                         std::string const& encoding);

} // namespace detail

/// Where a format's bytes live: a path or glob, several of them, or any `place_kind`.
class place {
public:
    place(std::string path) : place(std::vector{std::move(path)}) {}
    place(char const* path) : place(std::string(path)) {}
    place(std::string_view path) : place(std::string(path)) {}
    place(std::filesystem::path const& path) : place(path.string()) {}
    place(std::initializer_list<std::string> paths) : place(std::vector(paths)) {}
    place(std::vector<std::string> paths) : place(detail::files_at(std::move(paths), false)) {}
    explicit place(std::shared_ptr<place_kind const> where) : kind_(std::move(where)) {}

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
        return detail::read_place(kind_, stop, std::move(encoding), limits_);
    }

    /// The output, which takes UTF-8 if it has an `encoding`, and is compressed if its name says so.
    std::shared_ptr<byte_writer> write(write_context const& run, std::string const& encoding = {}) const {
        return detail::write_place(*kind_, run, encoding);
    }

private:
    std::shared_ptr<place_kind const> kind_;
    expansion_limits limits_;
};

} // namespace penstock
