#pragma once

#include <penstock/engine/morsel.hpp>
#include <penstock/engine/policy.hpp>
#include <penstock/schema/element.hpp>

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

// A stage is a copyable struct that takes one element and gives none or more:
//
//     template <class In> using output = ...;      the owned type that it gives, or a fault
//     flow push(row, next) const                   calls next(element) for each
//
// and may have:
//
//     template <class In> State start() const      state for one thread; push is then push(row, state, next)
//     flow flush([state,] next) const              called after the last row; makes the stage ordered
//     static constexpr bool ordered = true         one row at a time, in input order; needed to say flow::stop
//     static constexpr yields gives = ...          how many elements one can become; many unless stated
//     static constexpr bool only_drops = true      it passes on the element itself, at most once, or nothing
//     void foresee(row, arena) const               may be shown rows some way ahead of `push`, to prefetch
//     std::string describe() const                 its line in plans, summaries and rejects
//     std::optional<bad_row_policy> bad_rows() const
//     using input = ...                            the one element type that it takes
namespace penstock {

/// Whether a stage wants more rows.
enum class flow : std::uint8_t { more, stop };

/// How many elements a stage makes of one.
enum class yields : std::uint8_t { one, at_most_one, many };

namespace detail {

template <template <class> class>
struct is_template {};

/// The base of stages that work on whole morsels. For `push` they have `template <class In> plan attach() const`.
struct planned_stage {};

/// The output of a sink.
struct written {};

} // namespace detail

template <class T>
concept stage = std::is_copy_constructible_v<T> && requires { typename detail::is_template<T::template output>; };

/// What `next` offers a stage besides the call that passes an element on.
class stage_context {
public:
    /// Memory for text and lists that the stage makes. It lasts until the morsel is done.
    arena& memory() const { return piece_->memory; }

    /// The run's memory limit, or null outside a run.
    detail::memory_budget* budget() const { return piece_->budget; }

    /// Whether a failure's value and message will be looked at. If not, they may be left empty.
    bool wants_details() const {
        piece_->stage = stage_;
        return piece_->wants_details();
    }

    /// Reports the failures of `element` to the bad-row policy. Unless all are warnings, return the result
    /// from `push` without passing the element on.
    template <class Element>
    flow reject(Element const& element, std::span<failure const> failures) const {
        piece_->stage = stage_;
        std::string text;
        if (piece_->wants_row_text()) {
            using type = owned<Element>;
            cell* const cells = memory().allocate<cell>(detail::width_of<type>);
            detail::store_element<type>(detail::lend<type>(element), cells, memory());
            text = detail::text_of_row(cells, schema_of<type>());
        }
        return piece_->reject(piece_->current, failures, text) ? flow::more : flow::stop;
    }

    template <class Element>
    flow reject(Element const& element, failure const& what) const {
        return reject(element, std::span(&what, 1));
    }

protected:
    void enter(morsel& piece, std::size_t stage) {
        piece_ = &piece;
        stage_ = stage;
        trace_ = piece.traces.empty() ? nullptr : &piece.traces[stage];
        count_ = 0;
    }
    void leave() const {
        if (stage_ < piece_->counts.size()) piece_->counts[stage_] += count_;
    }
    [[gnu::always_inline]] void count_row() {
        ++count_;
        if (trace_ != nullptr) [[unlikely]]
            trace_->push_back(piece_->current);
    }

private:
    morsel* piece_ = nullptr;
    std::size_t stage_ = 0;
    buffer<std::uint32_t>* trace_ = nullptr;
    std::uint64_t count_ = 0;
};

namespace detail {

template <class Stage, class In>
using output_of = typename Stage::template output<In>;

template <class Stage>
consteval yields yield_of() {
    if constexpr (requires { Stage::gives; }) return Stage::gives;
    else return yields::many;
}

template <class Stage>
consteval bool says_ordered() {
    if constexpr (requires { Stage::ordered; }) return Stage::ordered;
    else return false;
}

template <class Stage>
std::string description_of(Stage const& part) {
    if constexpr (requires { part.describe(); }) return part.describe();
    else return "stage";
}

/// "name(a, b)".
template <class... Parts>
std::string describe_call(std::string_view name, Parts const&... parts) {
    std::string list;
    (add_to_list(list, parts), ...);
    return fmt::format("{}({})", name, list);
}

} // namespace detail
} // namespace penstock
