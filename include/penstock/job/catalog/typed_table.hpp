#pragma once

#include <penstock/engine/pipe.hpp>
#include <penstock/job/catalog/source_table.hpp>
#include <penstock/stages/extract.hpp>

#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

// A table's type is a struct with:
//
//     using row_type = ...;
//     read(settings const&) const       a source, or a pipeline or range of rows that have those columns
//
// and any of:
//
//     about                             a line for people
//     needs()                           the names of the settings that it reads
//     defaults()                        settings of its own, which override the catalog's
//     rules()                           a rule, text, or a std::tuple of these
namespace penstock {

template <class Type>
struct not_a_table_type {
    static_assert(never<Type>, "a table's type needs `using row_type = ...;` and `read(ps::settings const&) const`, "
                               "which gives a source, a pipeline or a range");
};

namespace detail {

template <class Type>
using table_input = decltype(std::declval<Type const&>().read(std::declval<settings const&>()));

template <class Type>
consteval auto check_table_type() {
    if constexpr (!requires {
                      typename Type::row_type;
                      requires source<std::remove_cvref_t<table_input<Type>>> || any_range<table_input<Type>>;
                  })
        return refuse<not_a_table_type<Type>>;
    else if constexpr (source<std::remove_cvref_t<table_input<Type>>>)
        return type_tag<as_schema<typename Type::row_type>>{};
    else
        return type_tag<unless_fault<as_schema<typename Type::row_type>,
                                     fit<element_of<table_input<Type>>, typename Type::row_type>>>{};
}

/// The row type of a table's type, or a fault.
template <class Type>
using table_row = typename decltype(check_table_type<Type>())::type;

template <class Row, class Input>
plan table_input_plan(Input&& input) {
    if constexpr (source<std::remove_cvref_t<Input>>) return extract_plan(std::forward<Input>(input), schema_of<Row>());
    else return plan_of_rows(std::forward<Input>(input)) + projection_plan<element_of<Input>, Row>();
}

template <class Row, class Rule>
void gather_rules(rule_set& into, Rule const& rule) {
    if constexpr (std::is_same_v<Rule, text_rules>) into.written += rule;
    else if constexpr (std::is_convertible_v<Rule const&, std::string_view>)
        into.written += text_rules(std::string(rule));
    else if constexpr (is_fault<check_of<rule_of<Rule>, Row>>) typename check_of<rule_of<Rule>, Row>::mistake{};
    else into.compiled.push_back(erase_rule<Row>(to_rule(rule)));
}

template <class Row, class... Rules>
void gather_rules(rule_set& into, std::tuple<Rules...> const& rules) {
    std::apply([&](auto const&... each) { (detail::gather_rules<Row>(into, each), ...); }, rules);
}

} // namespace detail

/// A table for the code that knows its row type.
template <class Row>
class typed_table : public source_table {
public:
    /// Adds whatever `validate` takes as a rule, or text. It is an error once the table's rows have been asked for.
    template <class... Rules>
    void add_rules(Rules const&... rules) const {
        detail::rule_set more;
        (detail::gather_rules<Row>(more, rules), ...);
        add(more);
    }

    /// The rows that pass its rules.
    pipeline<Row> rows() const { return pipeline<Row>(checked_rows()); }

private:
    friend catalog;

    explicit typed_table(std::shared_ptr<detail::table_state> state) : source_table(std::move(state)) {}
};

} // namespace penstock
