#pragma once

#include <penstock/engine/pipeline.hpp>
#include <penstock/engine/source_steps.hpp>
#include <penstock/schema/element.hpp>

#include <range/v3/range/access.hpp>
#include <range/v3/range/concepts.hpp>

#include <memory>
#include <ranges>
#include <type_traits>

namespace penstock::detail {

/// Neither library's ranges are all ranges of the other: std allows iterators that only move.
template <class Range>
concept any_range = ranges::input_range<Range> || std::ranges::input_range<Range>;

template <class Range>
auto begin_of(Range& range) {
    if constexpr (ranges::input_range<Range>) return ranges::begin(range);
    else return std::ranges::begin(range);
}

template <class Range>
auto end_of(Range& range) {
    if constexpr (ranges::input_range<Range>) return ranges::end(range);
    else return std::ranges::end(range);
}

template <class Range>
using iterator_of = decltype(detail::begin_of(std::declval<Range&>()));
template <class Range>
using value_of = std::iter_value_t<iterator_of<Range>>;
template <class Range>
using element_of = owned<value_of<Range>>;

/// Copies a range's elements into morsels. It steps to an element only when it wants it.
template <class Range>
class range_reader final : public reader {
    using element = element_of<Range>;

public:
    range_reader(std::shared_ptr<Range> range, std::size_t per_morsel)
        : range_(std::move(range)), next_(detail::begin_of(*range_)), per_morsel_(per_morsel) {}

    bool claim(morsel& piece) override {
        piece.rows.reset(width_of<element>);
        if (ended_) return false;
        std::uint32_t count = 0;
        try {
            for (auto const end = detail::end_of(*range_); count < per_morsel_; ++count) {
                if (std::exchange(started_, true)) ++next_;
                ended_ = next_ == end;
                if (ended_) break;
                store(*next_, piece);
            }
        } catch (error const& problem) {
            piece.fail_before(count, problem);
        } catch (...) {
            piece.fail_at(count, std::current_exception());
        }
        return count > 0 || piece.failed();
    }

private:
    static void store(value_of<Range> const& value, morsel& piece) {
        store_element<element>(lend<element>(value), piece.rows.add(), piece.memory);
    }

    std::shared_ptr<Range> range_;
    iterator_of<Range> next_;
    std::size_t per_morsel_;
    bool started_ = false;
    bool ended_ = false;
};

/// A pipeline over a range. It refers to a named container, and keeps anything else.
template <class Range>
pipeline<element_of<Range>> read_range(Range&& range) {
    using held = std::remove_reference_t<Range>;
    constexpr bool copies =
        (ranges::view_<std::remove_const_t<held>> || std::ranges::view<std::remove_const_t<held>>) &&
        std::is_copy_constructible_v<held>;
    using stored = std::conditional_t<copies, std::remove_const_t<held>, held>;
    std::shared_ptr<stored> kept;
    if constexpr (std::is_lvalue_reference_v<Range> && !copies)
        kept = std::shared_ptr<stored>(std::shared_ptr<void>(), std::addressof(range));
    else kept = std::make_shared<stored>(std::forward<Range>(range));
    return pipeline<element_of<Range>>(plan("range", "ordered", [kept](stream& flow, run_context& run) {
        flow.add_stage(run, "range", {}, stage_role::source);
        flow.claim_is_user_code = true;
        read_from(flow, [kept, count = run.rows_per_morsel(width_of<element_of<Range>>)] {
            // A view may keep state as it is walked, so each run has its own.
            if constexpr (copies) return std::make_unique<range_reader<stored>>(std::make_shared<stored>(*kept), count);
            else return std::make_unique<range_reader<stored>>(kept, count);
        });
    }));
}

} // namespace penstock::detail
