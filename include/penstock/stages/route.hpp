#pragma once

#include <penstock/expr/callable.hpp>
#include <penstock/stages/tee.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

namespace penstock {

template <class... Cases>
struct route_takes_cases {
    static_assert(never<Cases...>, "route takes ps::branch_if(condition, branch) once or more, and then at most one "
                                   "ps::branch_else(branch)");
};

namespace detail {

struct any_row {
    static constexpr bool ordered = false;
};

template <class Condition, class Branch>
struct route_case {
    static constexpr bool takes_all = std::is_same_v<Condition, any_row>;
    static constexpr bool ordered = Condition::ordered;

    Condition condition;
    Branch branch;

    template <class In>
    static consteval auto check() {
        if constexpr (takes_all) return type_tag<branch_check<In, Branch>>{};
        else return type_tag<unless_fault<void, as_condition<result_of<Condition, In>>, branch_check<In, Branch>>>{};
    }

    std::string describe() const {
        if constexpr (takes_all) return "else";
        else return "if " + wording_of(condition).text;
    }
};

template <class T>
inline constexpr bool is_route_case = false;
template <class Condition, class Branch>
inline constexpr bool is_route_case<route_case<Condition, Branch>> = true;

template <class Condition, class Row>
[[gnu::always_inline]] inline bool takes_row(Condition const& condition, Row const& element, arena& memory) {
    if constexpr (std::is_same_v<Condition, any_row>) return true;
    else return is_true(condition.evaluate(element, memory));
}

/// Adds, for each of a morsel's rows, the number of the first case that takes it, or else the number of cases.
using route_chooser = std::function<void(morsel&, buffer<std::uint32_t>&)>;

template <class = void>
plan route_plan(std::vector<branch_plan> branches, route_chooser choose, bool ordered, schema const& columns);

template <class In, class... Conditions>
route_chooser make_route_chooser(Conditions const&... conditions) {
    return [conditions...](morsel& piece, buffer<std::uint32_t>& choices) {
        for (std::size_t i = 0; i < piece.rows.size(); ++i) {
            piece.current = piece.rows.records[i];
            auto const& element = load_element<In>(piece.rows[i]);
            std::uint32_t choice = 0;
            static_cast<void>(((takes_row(conditions, element, piece.memory) || (++choice, false)) || ...));
            choices.push_back(choice);
        }
    };
}

template <class... Cases>
struct route_stage : planned_stage {
    boost::hana::basic_tuple<Cases...> cases;

    static constexpr bool is_sink = true;
    template <class In>
    using output = unless_fault<written, typename decltype(Cases::template check<In>())::type...>;

    template <class In>
    plan attach() const {
        return boost::hana::unpack(cases, [](Cases const&... each) {
            return route_plan({{each.describe(), plan_of_stages<In>(each.branch)}...},
                              make_route_chooser<In>(each.condition...), (Cases::ordered || ...), schema_of<In>());
        });
    }
};

template <class... Cases>
consteval bool are_route_cases() {
    if constexpr (sizeof...(Cases) == 0 || !(is_route_case<Cases> && ...)) return false;
    else return (int{Cases::takes_all} + ...) == int{type_at<sizeof...(Cases) - 1, Cases...>::takes_all};
}

} // namespace detail

/// For `route`: a branch, as in `tee`, for the elements for which an expression or callable is true.
template <class Condition, class Branch>
auto branch_if(Condition const& condition, Branch const& branch) {
    return detail::route_case<detail::function_of<Condition>, detail::branch_of<Branch>>{detail::to_function(condition),
                                                                                         detail::as_branch(branch)};
}

/// For `route`: a branch for the elements that no other takes.
template <class Branch>
auto branch_else(Branch const& branch) {
    return detail::route_case<detail::any_row, detail::branch_of<Branch>>{{}, detail::as_branch(branch)};
}

/// Ends a pipeline by giving each element to the first branch that takes it. One that none takes is a bad row.
template <class... Cases>
auto route(Cases const&... cases) {
    if constexpr (detail::are_route_cases<Cases...>()) {
        return chain(detail::route_stage<Cases...>{{}, boost::hana::basic_tuple<Cases...>(cases...)});
    } else {
        route_takes_cases<Cases...>{};
        return detail::broken{};
    }
}

} // namespace penstock
