#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/job/rules/rule_set.hpp>

#include <optional>
#include <utility>

namespace penstock {
namespace detail {

inline plan text_rules_plan(text_rules const& rules, schema const& columns, std::optional<bad_row_policy> policy = {}) {
    return rule_set_plan({{}, rules}, columns, std::move(policy));
}

template <yields Gives>
struct text_rules_stage : planned_stage {
    text_rules rules;
    std::optional<bad_row_policy> policy;

    template <class In>
    using output = In;
    static constexpr yields gives = Gives;

    template <class In>
    plan attach() const {
        return text_rules_plan(rules, schema_of<In>(), policy);
    }
};

} // namespace detail

/// Makes a bad row of each that breaks one of the rules. `|` throws if they do not fit the columns; where those are
/// known only at run time, the run does, before the first row.
inline chain<detail::text_rules_stage<yields::one>> validate(text_rules const& rules) {
    return chain(detail::text_rules_stage<yields::one>{{}, rules, {}});
}

/// The same, under a policy of its own.
template <detail::policy Policy>
auto validate(text_rules const& rules, Policy const& bad_rows) {
    constexpr yields gives = std::is_same_v<Policy, detail::stop_policy> ? yields::one : yields::at_most_one;
    return chain(detail::text_rules_stage<gives>{{}, rules, detail::policy_among(bad_rows)});
}

} // namespace penstock
