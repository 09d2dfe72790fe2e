#pragma once

#include <penstock/expr/comparison.hpp>
#include <penstock/expr/rules.hpp>
#include <penstock/stages/group_by.hpp>

#include <functional>
#include <string>
#include <vector>

namespace penstock {
namespace detail {

/// An aggregate of the whole table, and a condition on a row that has it as the column "value".
template <class Aggregate, class Condition>
struct expectation {
    Aggregate aggregate;
    Condition condition;

    template <class In>
    using value_row = row<field<"value", aggregate_result<Aggregate, all_nullable<In>>>>;

    template <class In>
    static consteval auto check() {
        using value = aggregate_result<Aggregate, all_nullable<In>>;
        if constexpr (is_fault<value>) return type_tag<value>{};
        else return type_tag<as_condition<result_of<Condition, value_row<In>>>>{};
    }

    std::string describe() const {
        std::string text = wording_of(condition).text;
        return text.replace(text.find("value"), 5, Aggregate::describe());
    }

    template <class In>
    std::function<bool(cell const&)> test() const {
        return [copy = condition](cell const& value) {
            arena memory;
            return is_true(Condition(copy).evaluate(load_element<value_row<In>>(&value), memory));
        };
    }
};

template <class Aggregate, class Condition>
auto make_expectation(Aggregate const& aggregate, Condition const& condition) {
    return expectation<Aggregate, Condition>{aggregate, condition};
}

template <class T>
concept an_aggregate = is_aggregate<T>;

template <an_aggregate Aggregate, class T>
auto operator==(Aggregate const& aggregate, T const& bound) {
    return make_expectation(aggregate, col<"value"> == bound);
}
template <an_aggregate Aggregate, class T>
auto operator!=(Aggregate const& aggregate, T const& bound) {
    return make_expectation(aggregate, col<"value"> != bound);
}
template <an_aggregate Aggregate, class T>
auto operator<(Aggregate const& aggregate, T const& bound) {
    return make_expectation(aggregate, col<"value"> < bound);
}
template <an_aggregate Aggregate, class T>
auto operator<=(Aggregate const& aggregate, T const& bound) {
    return make_expectation(aggregate, col<"value"> <= bound);
}
template <an_aggregate Aggregate, class T>
auto operator>(Aggregate const& aggregate, T const& bound) {
    return make_expectation(aggregate, col<"value"> > bound);
}
template <an_aggregate Aggregate, class T>
auto operator>=(Aggregate const& aggregate, T const& bound) {
    return make_expectation(aggregate, col<"value"> >= bound);
}

struct table_check {
    std::string text;
    std::function<bool(cell const&)> holds;
};

template <class = void>
plan expect_plan(schema const& input, accumulators const& aggregates, std::vector<table_check> const& checks);

template <class... Expectations>
struct expect_stage : planned_stage {
    boost::hana::basic_tuple<Expectations...> expectations;

    template <class In>
    using output = unless_fault<In, typename decltype(Expectations::template check<In>())::type...>;
    static constexpr yields gives = yields::one;

    template <class In>
    plan attach() const {
        return boost::hana::unpack(expectations, [](Expectations const&... each) {
            return expect_plan(schema_of<In>(), {make_accumulator<In>(each.aggregate)...},
                               {{each.describe(), each.template test<In>()}...});
        });
    }
};

} // namespace detail

/// Checks the whole table, as in `expect(count > 0, sum<"amount"> == total)`. Rows pass through. If a check is
/// false or null, the run fails and nothing is committed.
template <class... Aggregates, class... Conditions>
    requires(sizeof...(Aggregates) > 0)
auto expect(detail::expectation<Aggregates, Conditions> const&... checks) {
    using stage = detail::expect_stage<detail::expectation<Aggregates, Conditions>...>;
    return chain(stage{{}, decltype(stage::expectations)(checks...)});
}

/// The same, with a callable that takes the aggregate's value.
template <detail::an_aggregate Aggregate, class Function>
auto expect(Aggregate const& aggregate, Function const& holds) {
    return expect(detail::make_expectation(aggregate, satisfies<"value">(holds)));
}

} // namespace penstock
