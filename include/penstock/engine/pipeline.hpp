#pragma once

#include <penstock/engine/row_view.hpp>
#include <penstock/engine/run.hpp>
#include <penstock/engine/segment.hpp>

#include <fmt/ranges.h>

#include <memory>
#include <mutex>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>

namespace penstock {
namespace detail {

/// Copies of a pipeline give the same nodes, which is how a run knows that it is used twice.
struct fused_once {
    std::once_flag made;
    plan nodes;
};

/// Lets the library reach what users do not call.
struct access {
    template <class Pipeline>
    static plan plan_of(Pipeline const& from) {
        return from.whole();
    }
    template <class Pipeline>
    static plan const& sealed(Pipeline const& from) {
        return from.sealed_;
    }
    template <class Pipeline>
    static auto const& unsealed(Pipeline const& from) {
        return from.pending_;
    }
};

} // namespace detail

/// A source and stages that give elements of type `Out`. It is a description: nothing is opened until it is run
/// or iterated, and it can be run again. `pipeline<Out>` holds any such pipeline.
template <class Out, class Pending = detail::pending<Out>>
class [[nodiscard, gnu::warn_unused]] pipeline : public detail::view_base {
public:
    using element = Out;

    pipeline() = default;
    explicit pipeline(detail::plan sealed) : pipeline(std::move(sealed), Pending()) {}
    pipeline(detail::plan sealed, Pending stages)
        : sealed_(std::move(sealed)), pending_(std::make_shared<Pending const>(std::move(stages))),
          fused_(std::make_shared<detail::fused_once>()) {}

    template <class Other>
        requires std::is_same_v<Pending, detail::pending<Out>>
    pipeline(pipeline<Out, Other> const& other) : pipeline(detail::access::plan_of(other)) {}

    /// Runs it for its counts, checks and side effects.
    summary run(run_options const& options = {}) const { return detail::run_plan(whole(), options); }

    /// Its rows under `options`, and afterwards their summary.
    row_view<Out> rows(run_options options = {}) const { return {whole(), std::move(options)}; }
    row_iterator<Out> begin() const { return {whole(), {}}; }
    row_iterator<Out> end() const { return {}; }

    /// One line for each stage, with how it runs. Printing the pipeline prints this.
    std::string plan() const { return whole().text(); }

private:
    friend detail::access;

    detail::plan whole() const {
        if (!pending_) detail::fail(cause::usage, "the pipeline has no source");
        std::call_once(fused_->made, [&] { fused_->nodes = pending_->seal(); });
        return sealed_ + fused_->nodes;
    }

    detail::plan sealed_;
    std::shared_ptr<Pending const> pending_;
    std::shared_ptr<detail::fused_once> fused_;
};

/// A pipeline that ends in a sink.
class [[nodiscard, gnu::warn_unused]] task {
public:
    explicit task(detail::plan whole) : plan_(std::move(whole)) {}

    /// Runs it, and commits its outputs if nothing fails.
    summary run(run_options const& options = {}) const { return detail::run_plan(plan_, options); }

    /// One line for each stage, with how it runs. Printing the task prints this.
    std::string plan() const { return plan_.text(); }

private:
    friend detail::access;

    detail::plan const& whole() const { return plan_; }

    detail::plan plan_;
};

namespace detail {

/// What a mistake leaves behind. It takes whatever follows in silence, so that there is one error.
struct broken : view_base {
    struct anything {
        template <class T>
        operator T() const;
        template <class Index>
        anything operator[](Index const&) const;
    };

    template <class... Arguments>
    summary run(run_options const& = {}) const;
    broken rows(run_options const& = {}) const;
    std::string plan() const;
    anything const* begin() const;
    anything const* end() const;
    operator task() const;
    template <class Out>
    operator pipeline<Out>() const;
    template <class Element>
    anything operator()(Element const&) const;
};

template <class T>
inline constexpr bool is_pipeline = false;
template <class Out, class Pending>
inline constexpr bool is_pipeline<pipeline<Out, Pending>> = true;

/// The type of a pipeline of `Out` that goes on from `Front` with no stage pending.
template <class Front, class Out>
struct continuation {
    using type = pipeline<Out>;
};
template <class Front, class Out>
using continued = typename continuation<Front, Out>::type;

template <class T>
concept has_plan = is_pipeline<T> || std::is_same_v<T, task> || std::is_same_v<T, broken>;

} // namespace detail

template <detail::has_plan T>
std::ostream& operator<<(std::ostream& out, T const& planned) {
    return out << planned.plan();
}

} // namespace penstock

// Printing a pipeline must not run it.
template <class Out, class Pending>
struct fmt::is_range<penstock::pipeline<Out, Pending>, char> : std::false_type {};
template <>
struct fmt::is_range<penstock::detail::broken, char> : std::false_type {};

template <penstock::detail::has_plan T>
struct fmt::formatter<T> : fmt::formatter<fmt::string_view> {
    template <class Context>
    auto format(T const& planned, Context& context) const {
        return fmt::formatter<fmt::string_view>::format(planned.plan(), context);
    }
};

// With two view bases, neither library's own test for one would be sure to pass.
template <class Out, class Pending>
inline constexpr bool std::ranges::enable_view<penstock::pipeline<Out, Pending>> = true;
template <class T>
inline constexpr bool std::ranges::enable_view<penstock::row_view<T>> = true;
