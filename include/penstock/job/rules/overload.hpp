#pragma once

#include <penstock/expr/dates.hpp>
#include <penstock/job/rules/term.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

// Makes an operation of expr/, for given C++ types, into a function over cells.
namespace penstock::detail {

/// What an operation takes in one place.
struct operand_terms {
    std::uint32_t kinds = 0;
    std::string_view phrase{};
    /// If set, the operand is constant text, which this reads once into the call.
    void (*prepare)(term& call, std::string_view text) = nullptr;

    bool takes(kind type) const { return (kinds >> static_cast<unsigned>(type) & 1U) != 0; }
};

template <kind... Kinds>
inline constexpr std::uint32_t kind_set = ((1U << static_cast<unsigned>(Kinds)) | ...);

/// A real that remembers whether it is a `float`, and a list of any items.
struct real_cell : cell {};
struct list_cell : cell {};

template <std::size_t Size>
std::size_t position_among(std::array<std::string_view, Size> const& names, std::string_view text) {
    auto const found = std::ranges::find_if(names, [&](auto each) { return same_ignoring_case(each, text); });
    if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
    std::string list;
    for (std::string_view const each : names) add_to_list(list, each);
    fail(cause::usage, "{} is not one of {}", excerpt(text), list);
}

template <class T>
constexpr operand_terms terms_of() {
    using enum kind;
    if constexpr (std::is_same_v<T, bool>) return {kind_set<boolean>, "true or false"};
    else if constexpr (std::is_same_v<T, std::int64_t>) return {kind_set<integer>, "an integer"};
    else if constexpr (std::is_same_v<T, std::uint64_t>) return {kind_set<natural>, "an integer"};
    else if constexpr (std::is_same_v<T, scaled>) return {kind_set<integer, natural, decimal>, "a number"};
    else if constexpr (std::is_same_v<T, double>) return {kind_set<integer, natural, decimal, real>, "a number"};
    else if constexpr (std::is_same_v<T, real_cell>) return {kind_set<real>, "a number"};
    else if constexpr (std::is_same_v<T, penstock::date>) return {kind_set<date>, "a date"};
    else if constexpr (std::is_same_v<T, penstock::timestamp>)
        return {kind_set<date, timestamp>, "a date or timestamp"};
    else if constexpr (std::is_same_v<T, penstock::instant>) return {kind_set<instant>, "an instant"};
    else if constexpr (std::is_same_v<T, std::string_view>) return {kind_set<text>, "text"};
    else if constexpr (std::is_same_v<T, bytes_view>) return {kind_set<bytes>, "bytes"};
    else if constexpr (std::is_same_v<T, list_cell>) return {kind_set<list>, "a list"};
    else if constexpr (std::is_same_v<T, zone>)
        return {kind_set<text>, "a time zone",
                [](term& call, std::string_view name) { call.where = std::make_shared<zone>(std::string(name)); }};
    else if constexpr (std::is_same_v<T, period>)
        return {kind_set<text>, "a period", [](term& call, std::string_view name) {
                    call.choice = position_among<8>(
                        {"year", "quarter", "month", "week", "day", "hour", "minute", "second"}, name);
                }};
    else if constexpr (std::is_same_v<T, clock_change>)
        return {kind_set<text>, "'earlier' or 'later'", [](term& call, std::string_view name) {
                    call.choice = position_among<3>({"refuse", "earlier", "later"}, name);
                }};
    else
        return {kind_set<text>, "a pattern",
                [](term& call, std::string_view given) { call.pattern.emplace_back(given); }};
}

template <class T>
decltype(auto) load_operand([[maybe_unused]] term const& call, [[maybe_unused]] cell const& value) {
    if constexpr (std::is_same_v<T, scaled>) return scaled_of(value);
    else if constexpr (std::is_same_v<T, double>) return double_of(value);
    else if constexpr (std::is_same_v<T, timestamp>) return timestamp_of(value);
    else if constexpr (std::is_base_of_v<cell, T>) return T{value};
    else if constexpr (std::is_same_v<T, zone>) return *call.where;
    else if constexpr (std::is_enum_v<T>) return static_cast<T>(call.choice);
    else if constexpr (std::is_same_v<T, text_pattern<>>) return call.pattern.front();
    else return codec<owned<T>>::load(value);
}

/// The units of a decimal whose scale is its call's.
struct decimal_units {
    std::int64_t count;
};

template <class Operation, class... Types>
struct cell_operation {
    using result = decltype(apply_operation(Operation{}, std::declval<arena&>(), std::declval<Types const&>()...));

    static kind result_kind() {
        if constexpr (std::is_same_v<result, decimal_units>) return kind::decimal;
        else return codec<owned<result>>::describe().type;
    }

    static cell apply(term const& call, cell const* operands, rule_row& row) {
        return apply_to(call, operands, row, std::index_sequence_for<Types...>{});
    }

private:
    template <std::size_t... Is>
    [[gnu::always_inline]] static cell apply_to([[maybe_unused]] term const& call, cell const* operands, rule_row& row,
                                                std::index_sequence<Is...>) {
        if constexpr (requires { &Operation::size_after; })
            row.check_room(Operation::size_after(operands[Is].text()...));
        result const made = apply_operation(Operation{}, row.memory, load_operand<Types>(call, operands[Is])...);
        if constexpr (std::is_same_v<result, decimal_units>) {
            return cell::of(kind::decimal, made.count, call.size);
        } else if constexpr (std::is_same_v<result, std::string_view>) {
            row.check_room(made.size());
            row.text_made += made.size();
            return cell::of_text(made);
        } else {
            return codec<result>::store(made, row.memory);
        }
    }
};

/// One way to call a function or operator.
struct overload {
    std::string_view name;
    std::size_t count;
    std::array<operand_terms, term::most_operands> operands;
    kind result;
    term::kernel apply;
};

template <class Operation, class... Types>
overload overload_of() {
    using erased = cell_operation<Operation, Types...>;
    return {trimmed(Operation::name), sizeof...(Types), {terms_of<Types>()...}, erased::result_kind(), &erased::apply};
}

} // namespace penstock::detail
