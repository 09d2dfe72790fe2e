#pragma once

#include <penstock/engine/ends.hpp>
#include <penstock/engine/pipeline.hpp>
#include <penstock/schema/element.hpp>

#include <range/v3/range/access.hpp>
#include <range/v3/range/concepts.hpp>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <iterator>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>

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

/// Whether the elements lie in an array and are only data, so that any thread can take any of them.
template <class Range>
concept plain_array =
    std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> && codec<element_of<Range>>::is_cell;

/// Calls `next()`, which adds a row, `most` times or until it says false. What it throws ends the input there.
template <class Next>
void store_elements(morsel& piece, std::size_t most, Next next) {
    std::uint32_t count = 0;
    try {
        while (count < most && next()) ++count;
    } catch (error const& problem) {
        piece.fail_before(count, problem);
    } catch (...) {
        piece.fail_at(count, std::current_exception());
    }
}

template <class Range>
[[gnu::always_inline]] inline void store_value(value_of<Range> const& value, morsel& piece) {
    store_element<element_of<Range>>(lend<element_of<Range>>(value), piece.rows.add(), piece.memory);
}

/// Copies the elements of a plain array into morsels, on all threads.
template <class Range>
class array_reader final : public reader {
public:
    array_reader(std::shared_ptr<Range> range, std::size_t per_morsel)
        : range_(std::move(range)), values_(std::ranges::data(*range_), std::ranges::size(*range_)),
          per_morsel_(per_morsel) {}

    bool claim(morsel& piece) override {
        piece.rows.reset(width_of<element_of<Range>>);
        return piece.number * per_morsel_ < values_.size();
    }

    void decode(morsel& piece) override {
        auto const rest = values_.subspan(piece.number * per_morsel_);
        store_elements(piece, std::min(per_morsel_, rest.size()), [&, next = rest.begin()]() mutable {
            store_value<Range>(*next++, piece);
            return true;
        });
    }

private:
    std::shared_ptr<Range> range_;
    std::span<value_of<Range> const> values_;
    std::size_t per_morsel_;
};

/// Copies any range's elements into morsels. It steps to an element only when it wants it.
template <class Range>
class range_reader final : public reader {
public:
    range_reader(std::shared_ptr<Range> range, std::size_t per_morsel)
        : range_(std::move(range)), next_(detail::begin_of(*range_)), per_morsel_(per_morsel) {}

    bool claim(morsel& piece) override {
        piece.rows.reset(width_of<element_of<Range>>);
        if (ended_) return false;
        store_elements(piece, per_morsel_, [&] {
            if (std::exchange(started_, true)) ++next_;
            ended_ = next_ == detail::end_of(*range_);
            if (!ended_) store_value<Range>(*next_, piece);
            return !ended_;
        });
        return !piece.rows.empty() || piece.failed();
    }

private:
    std::shared_ptr<Range> range_;
    iterator_of<Range> next_;
    std::size_t per_morsel_;
    bool started_ = false;
    bool ended_ = false;
};

/// What a range is told of its columns: it knows them itself, and gives untyped rows as groups already.
inline schema const no_columns;

/// A pipeline over a range. It refers to a named container, and keeps anything else.
template <class Range>
pipeline<element_of<Range>> read_range(Range&& range, bool may_be_all_bad = false) {
    using held = std::remove_reference_t<Range>;
    constexpr bool copies =
        (ranges::view_<std::remove_const_t<held>> || std::ranges::view<std::remove_const_t<held>>) &&
        std::is_copy_constructible_v<held>;
    using stored = std::conditional_t<copies, std::remove_const_t<held>, held>;
    using walker = std::conditional_t<plain_array<stored>, array_reader<stored>, range_reader<stored>>;
    std::shared_ptr<stored> kept;
    if constexpr (std::is_lvalue_reference_v<Range> && !copies)
        kept = std::shared_ptr<stored>(std::shared_ptr<void>(), std::addressof(range));
    else kept = std::make_shared<stored>(std::forward<Range>(range));
    auto const open = [kept](read_context const& run) -> std::unique_ptr<reader> {
        std::size_t const count = rows_per_morsel(run.morsel_size, width_of<element_of<Range>>);
        // A view may keep state as it is walked, so each run has its own.
        if constexpr (copies) return std::make_unique<walker>(std::make_shared<stored>(*kept), count);
        else return std::make_unique<walker>(kept, count);
    };
    return pipeline<element_of<Range>>(source_plan(
        {.name = "range", .open = open, .may_be_all_bad = may_be_all_bad, .is_user_code = !plain_array<stored>},
        no_columns));
}

/// The plan of a second input, which is a pipeline, an array or any other range.
template <class Rows>
plan plan_of_rows(Rows&& rows) {
    if constexpr (is_pipeline<std::remove_cvref_t<Rows>>) return access::plan_of(rows);
    else if constexpr (std::is_array_v<std::remove_cvref_t<Rows>>) return access::plan_of(read_range(std::span(rows)));
    else return access::plan_of(read_range(std::forward<Rows>(rows)));
}

} // namespace penstock::detail
