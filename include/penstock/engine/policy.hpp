#pragma once

#include <penstock/engine/reader.hpp>
#include <penstock/engine/writer.hpp>
#include <penstock/io/place.hpp>
#include <penstock/schema/row.hpp>

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace penstock {

/// What `divert` writes: one row for each failure of a bad row.
using reject = row<field<"source", std::string>, field<"line", std::optional<std::int64_t>>,
                   field<"stage", std::string>, field<"column", std::string>, field<"rule", std::string>,
                   field<"value", std::string>, field<"message", std::string>, field<"record", std::string>>;

/// The budget of a policy, past which the run fails.
struct bad_row_options {
    std::optional<std::uint64_t> max_rows{};
    std::optional<double> max_share{}; ///< Of all rows read, from 0 to 1. It is checked at the end.
    std::optional<place> originals{};  ///< Gets each bad record once, byte for byte, under the input's header.
};

namespace detail {

struct tolerance {
    std::optional<any_sink> rejects;
    bad_row_options options;
    /// Opens the rejects that a write would replace; it gives null if there are none.
    std::function<std::unique_ptr<reader>(read_context const&)> open_old{};
};

} // namespace detail

/// What becomes of bad rows: `stop`, `divert(sink)` or `discard`. Copies share one sink and one budget in a run.
class bad_row_policy {
public:
    bad_row_policy() = default;
    explicit bad_row_policy(detail::tolerance terms) : terms_(std::make_shared<detail::tolerance>(std::move(terms))) {
        if (auto const share = terms_->options.max_share; share && !(*share >= 0 && *share <= 1))
            detail::fail(cause::usage, ".max_share lies from 0 to 1, not at {}", *share);
    }

    /// Null for `stop`.
    std::shared_ptr<detail::tolerance const> const& terms() const { return terms_; }

private:
    std::shared_ptr<detail::tolerance const> terms_;
};

namespace detail {

struct stop_policy {
    operator bad_row_policy() const { return {}; }
};

struct discard_policy {
    bad_row_policy operator()(bad_row_options options) const {
        return bad_row_policy({std::nullopt, std::move(options)});
    }
    operator bad_row_policy() const { return (*this)({}); }
};

template <class T>
concept policy = std::same_as<T, bad_row_policy> || std::same_as<T, stop_policy> || std::same_as<T, discard_policy>;

template <class Description>
std::optional<bad_row_policy> own_policy(Description const& description) {
    if constexpr (requires { description.bad_rows(); }) return description.bad_rows();
    else return std::nullopt;
}

/// The last policy among a stage's arguments, if there is one.
template <class... Arguments>
std::optional<bad_row_policy> policy_among(Arguments const&... arguments) {
    std::optional<bad_row_policy> found;
    [[maybe_unused]] auto const consider = [&]<class T>(T const& argument) {
        if constexpr (policy<T>) found.emplace(argument);
    };
    (consider(arguments), ...);
    return found;
}

} // namespace detail

/// Throws for the first bad row in input order. This is the default.
inline constexpr detail::stop_policy stop{};

/// Counts bad rows and drops them. Call it to set a budget: `discard({.max_rows = 10})`.
inline constexpr detail::discard_policy discard{};

/// Writes a `reject` for each failure, also if the run then fails.
template <sink Sink>
bad_row_policy divert(Sink const& rejects, bad_row_options options = {}) {
    detail::tolerance terms{rejects, std::move(options)};
    if constexpr (source<Sink> && requires { rejects.has_old_output(); })
        terms.open_old = [rejects](read_context const& run) {
            return rejects.has_old_output() ? rejects.open(run) : nullptr;
        };
    return bad_row_policy(std::move(terms));
}

} // namespace penstock
