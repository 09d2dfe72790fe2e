#pragma once

#include <penstock/engine/policy.hpp>
#include <penstock/engine/source_steps.hpp>

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace penstock {

/// A source, a sink or both, whatever their type. Opening it in a direction that it lacks is an error.
class endpoint {
public:
    /// Keeps what `description` can do.
    template <class Description>
        requires source<Description> || sink<Description>
    static endpoint of(Description const& description) {
        endpoint made(description);
        if constexpr (source<Description>) made.read_from(description);
        if constexpr (sink<Description>) made.write_to(description);
        return made;
    }

    /// The same for one direction, so that the other is not compiled.
    template <source Source>
    static endpoint of_source(Source const& description) {
        endpoint made(description);
        made.read_from(description);
        return made;
    }
    template <sink Sink>
    static endpoint of_sink(Sink const& description) {
        endpoint made(description);
        made.write_to(description);
        return made;
    }

    std::string describe() const { return text_; }
    std::optional<bad_row_policy> bad_rows() const { return policy_; }
    bool has_old_output() const { return has_old_output_ && has_old_output_(); }

    void announce(transaction& outputs) const {
        if (announce_) announce_(outputs);
    }
    std::unique_ptr<reader> open(read_context const& run) const {
        if (!read_) detail::fail(cause::usage, "{} cannot be read", text_);
        return read_(run);
    }
    std::unique_ptr<writer> open(write_context const& run) const {
        if (!write_) detail::fail(cause::usage, "{} cannot be written", text_);
        return write_(run);
    }

private:
    template <class Description>
        requires(!std::same_as<Description, endpoint>)
    explicit endpoint(Description const& description)
        : text_(description.describe()), policy_(detail::own_policy(description)) {}

    template <class Source>
    void read_from(Source const& description) {
        auto const from = std::make_shared<Source const>(description);
        read_ = [from](read_context const& run) -> std::unique_ptr<reader> { return from->open(run); };
        if constexpr (requires(transaction& outputs) { from->announce(outputs); })
            announce_ = [from](transaction& outputs) { from->announce(outputs); };
        if constexpr (requires { from->has_old_output(); }) has_old_output_ = [from] { return from->has_old_output(); };
    }

    template <class Sink>
    void write_to(Sink const& description) {
        write_ = [description](write_context const& run) -> std::unique_ptr<writer> { return description.open(run); };
    }

    std::string text_;
    std::optional<bad_row_policy> policy_;
    std::function<std::unique_ptr<reader>(read_context const&)> read_;
    std::function<std::unique_ptr<writer>(write_context const&)> write_;
    std::function<void(transaction&)> announce_;
    std::function<bool()> has_old_output_;
};

/// Any source.
class any_source {
public:
    template <class Source>
        requires(!std::same_as<Source, any_source>) && source<Source>
    any_source(Source const& description) : from_(endpoint::of_source(description)) {}

    std::string describe() const { return from_.describe(); }
    std::optional<bad_row_policy> bad_rows() const { return from_.bad_rows(); }
    void announce(transaction& outputs) const { from_.announce(outputs); }
    std::unique_ptr<reader> open(read_context const& run) const { return from_.open(run); }

private:
    endpoint from_;
};

} // namespace penstock
