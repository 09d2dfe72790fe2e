#pragma once

#include <penstock/expr/choice.hpp>
#include <penstock/expr/pattern.hpp>
#include <penstock/expr/text_pattern.hpp>
#include <penstock/value/order.hpp>
#include <penstock/value/zone.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <vector>

// Checked expressions over cells. This is only their control flow: the operations are those of expr/.
namespace penstock::detail {

inline constexpr std::size_t most_text_made = std::size_t{64} << 20;

/// The row that a text rule is looking at, and the text that the rule has made for it.
struct rule_row {
    cell const* cells = nullptr;
    arena memory;
    std::size_t text_made = 0;

    void start(cell const* row) {
        cells = row;
        memory.clear();
        text_made = 0;
    }
    // A short rule can make text grow exponentially.
    void check_room(std::size_t size) const {
        if (text_made + size > most_text_made)
            fail(cause::data, "a rule makes more than the limit of {} bytes of text for one row", most_text_made);
    }
};

inline cell truth(bool value) { return cell::of(kind::boolean, value ? 1 : 0); }

inline scaled scaled_of(cell const& exact) {
    if (exact.type == kind::natural) return to_scaled(codec<std::uint64_t>::load(exact));
    return {exact.integer, exact.type == kind::decimal ? static_cast<int>(exact.size) : 0};
}

inline double double_of(cell const& value) {
    if (value.type == kind::real) return value.real;
    if (value.type == kind::decimal) return scaled_to_double(value.integer, static_cast<int>(value.size));
    return value.type == kind::natural ? widen<double>(codec<std::uint64_t>::load(value))
                                       : widen<double>(value.integer);
}

inline timestamp timestamp_of(cell const& time) {
    return time.type == kind::date ? timestamp(codec<date>::load(time)) : codec<timestamp>::load(time);
}

/// A node of a checked expression. One thread uses it at a time.
struct term {
    enum class action : std::uint8_t {
        constant,
        column,
        call,
        between,
        one_of,
        one_of_sorted, ///< The choices are constants of the value's own type, in order.
        extreme,
        junction,
        null_test,
        if_else,
        coalesce
    };
    using kernel = cell (*)(term const&, cell const* operands, rule_row&);
    static constexpr std::size_t most_operands = 3;

    action does = action::constant;
    kind type = kind::null;
    std::uint32_t size = 0; ///< The scale of a decimal, or 32 for a `float`.
    /// A column's position; or true for `or`, `is_null` and `greatest`; or the value of an enum that a call takes.
    std::size_t choice = 0;
    cell value{};
    std::vector<term> operands{};
    kernel apply = nullptr;
    kernel against_first = nullptr; ///< Compares its parent's first operand with this one.
    std::shared_ptr<zone const> where{};
    std::vector<text_pattern<>> pattern{};

    [[gnu::always_inline]] cell evaluate(rule_row& row) const {
        if (does == action::constant) return value;
        return does == action::column ? row.cells[choice] : compute(row);
    }

private:
    cell compute(rule_row& row) const {
        switch (does) {
        case action::call: return call(row);
        case action::between:
        case action::one_of:
        case action::extreme: return compare_with_first(row);
        case action::one_of_sorted: return search(operands[0].evaluate(row));
        case action::junction: return decide(row);
        case action::null_test: return truth(operands[0].evaluate(row).is_null() == (choice != 0));
        case action::if_else: {
            cell const condition = operands[0].evaluate(row);
            return widened(operands[!condition.is_null() && condition.integer != 0 ? 1 : 2].evaluate(row));
        }
        default: {
            cell const first = operands[0].evaluate(row);
            return widened(first.is_null() ? operands[1].evaluate(row) : first);
        }
        }
    }

    // Here and below, every operand is evaluated even after a null, since it may throw.
    cell call(rule_row& row) const {
        std::array<cell, most_operands> values;
        bool any_null = false;
        for (std::size_t i = 0; i < operands.size(); ++i) {
            values[i] = operands[i].evaluate(row);
            any_null = any_null || values[i].is_null();
        }
        return any_null ? cell() : apply(*this, values.data(), row);
    }

    cell compare_with_first(rule_row& row) const {
        std::array<cell, 2> pair{operands[0].evaluate(row)};
        bool any_null = pair[0].is_null();
        std::size_t hits = 0;
        for (std::size_t i = 1; i < operands.size(); ++i) {
            pair[1] = operands[i].evaluate(row);
            any_null = any_null || pair[1].is_null();
            if (!any_null && operands[i].against_first(*this, pair.data(), row).integer != 0) ++hits;
        }
        if (any_null) return {};
        if (does == action::extreme) return widened(pair[hits == choice ? 1 : 0]);
        return truth(does == action::between ? hits == 2 : hits > 0);
    }

    cell search(cell const& wanted) const {
        if (wanted.is_null()) return {};
        auto const found = std::partition_point(operands.begin() + 1, operands.end(), [&](term const& each) {
            return std::is_lt(order_cells(each.value, wanted));
        });
        return truth(found != operands.end() && std::is_eq(order_cells(found->value, wanted)));
    }

    cell decide(rule_row& row) const {
        bool const decisive = choice != 0;
        bool any_null = false;
        for (term const& each : operands) {
            cell const found = each.evaluate(row);
            if (found.is_null()) any_null = true;
            else if ((found.integer != 0) == decisive) return truth(decisive);
        }
        return any_null ? cell() : truth(!decisive);
    }

    /// One of the alternatives, in the type that they have in common.
    cell widened(cell const& from) const {
        if (from.is_null()) return {};
        if (type == kind::real) return cell::of_real(double_of(from), size);
        if (type == kind::decimal) return cell::of(type, rounded_units(scaled_of(from), static_cast<int>(size)), size);
        if (type == kind::timestamp) return cell::of(type, timestamp_of(from).micros());
        if (type == from.type) return from;
        return cell::of(type, widen<std::int64_t>(codec<std::uint64_t>::load(from)));
    }
};

} // namespace penstock::detail
