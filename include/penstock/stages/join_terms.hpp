#pragma once

#include <penstock/value/packing.hpp>
#include <penstock/value/text_of.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A join with its types erased: which cells match, and where they go.
namespace penstock {

/// Which right row an as-of join takes.
enum class look : std::uint8_t {
    back,    ///< The last at or before the left row's time.
    ahead,   ///< The first at or after it.
    nearest, ///< The closer of those two, and the earlier if they are equally close.
};

namespace detail {

enum class join_kind : std::uint8_t { inner, left, full, semi, anti };

/// What right rows with the same key mean.
enum class on_repeat : std::uint8_t { refuse, multiply, pair_off };

struct join_side {
    schema const* columns = nullptr;
    std::vector<std::size_t> keys{};
    std::size_t time = nowhere;
    bool nulls_match = false;

    /// None if it is null; 0 if the join is not as of a time.
    std::optional<std::int64_t> time_of(cell const* row) const {
        if (time == nowhere) return 0;
        return row[time].is_null() ? std::nullopt : std::optional(row[time].integer);
    }
    /// Whether a null keeps the row from matching any other.
    bool has_null(cell const* row) const {
        return !nulls_match &&
               (!time_of(row) || std::ranges::any_of(keys, [row](std::size_t at) { return row[at].is_null(); }));
    }

    /// Says that the key of `row` stands twice on this side, which is called `name`.
    std::string repeat_message(std::string_view name, cell const* row) const {
        std::string key;
        std::vector<std::size_t> shown = keys;
        if (time != nowhere) shown.push_back(time);
        for (std::size_t const at : shown) {
            std::string const text = text_of(row[at], (*columns)[at], "null");
            add_to_list(key,
                        fmt::format("{} = {}", (*columns)[at].name, row[at].has_characters() ? excerpt(text) : text));
        }
        return fmt::format("the {} has a second row with {}", name, key);
    }
};

struct join_terms {
    std::string name{};
    std::string right_name{};
    std::string_view advice_on_repeat{}; ///< The end of the message about a repeated key.
    join_kind kind = join_kind::inner;
    on_repeat repeats = on_repeat::refuse;
    look direction = look::back;
    std::uint64_t tolerance = UINT64_MAX;
    join_side left{}, right{};
    /// The right columns that are held: first those that the join adds, then those of `filled`.
    std::vector<std::size_t> held{};
    /// The left columns that a right row without a match fills.
    std::vector<std::size_t> filled{};

    bool only_filters() const { return kind == join_kind::semi || kind == join_kind::anti; }
    bool pairs_off() const { return repeats == on_repeat::pair_off; }
    bool has_timeline() const { return left.time != nowhere || pairs_off(); }
    bool keeps_unmatched() const { return kind != join_kind::inner && kind != join_kind::semi; }
    std::size_t left_width() const { return left.columns->size(); }
    std::size_t added_width() const { return held.size() - filled.size(); }
    std::size_t width() const { return left_width() + added_width(); }

    /// Makes the output row for a right row without a match, of its packed `held` cells.
    void load_right_alone(char const* packed, cell* out, arena& memory) const {
        std::fill_n(out, left_width(), cell{});
        for (std::size_t i = left_width(); i < width(); ++i) packed = unpack(packed, out[i], memory);
        for (std::size_t const at : filled) packed = unpack(packed, out[at], memory);
    }
};

} // namespace detail
} // namespace penstock
