#pragma once

#include <penstock/expr/callable.hpp>
#include <penstock/expr/expression.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// A rule has:
//
//     check<In>                 void, or a fault
//     ordered
//     excludes_null(name)       whether that column is never null in a row that passes
//     info                      how it is reported
//     test(row, judgement)      whether the row passes; it notes each failure in the judgement
namespace penstock::detail {

class memory_budget;

struct rule_info {
    std::string name;
    std::vector<std::string_view> columns;
    std::string message{}; ///< The user's own, if any.
};

/// A rule that remembers rows, and so must know whether the row that it has just passed was kept.
struct rule_memory {
    virtual ~rule_memory() = default;
    virtual void remember_row() = 0;
};

/// What the rules have found in one row.
struct judgement {
    struct finding {
        rule_info const* rule;
        bool is_warning;
    };
    std::vector<finding> findings;
    std::vector<rule_memory*> waiting;
    arena* memory = nullptr;
    memory_budget* budget = nullptr; ///< For ordered rules, within a run.

    /// Notes a failure, and returns false.
    [[gnu::noinline]] bool fail(rule_info const& rule) {
        findings.push_back({&rule, false});
        return false;
    }

    /// Takes back the failures from finding `first` on, but not the warnings.
    void withdraw_from(std::size_t first) {
        findings.erase(std::remove_if(findings.begin() + static_cast<std::ptrdiff_t>(first), findings.end(),
                                      [](finding each) { return !each.is_warning; }),
                       findings.end());
    }

    /// Makes warnings of the failures from finding `first` on.
    void soften_from(std::size_t first) {
        for (; first < findings.size(); ++first) findings[first].is_warning = true;
    }
};

struct rule_base {
    rule_info info;

    static constexpr bool ordered = false;
    static constexpr bool excludes_null(std::string_view) { return false; }
};

/// An expression or callable as a rule. It passes on null.
template <class Condition>
struct condition_rule : rule_base {
    Condition condition;

    template <class In>
    using check = as_condition<result_of<Condition, In>>;
    static constexpr bool ordered = Condition::ordered;

    template <class Row>
    [[gnu::always_inline]] bool test(Row const& element, judgement& found) const {
        return !is_false(condition.evaluate(element, *found.memory)) || found.fail(info);
    }
};

template <class T>
auto to_rule(T const& from) {
    if constexpr (std::is_base_of_v<rule_base, T>) {
        return from;
    } else if constexpr (requires { T::make_rule(); }) {
        return T::make_rule();
    } else {
        auto condition = to_function(from);
        wording said = wording_of(condition);
        return condition_rule<decltype(condition)>{{{std::move(said.text), std::move(said.columns)}},
                                                   std::move(condition)};
    }
}

template <class T>
using rule_of = decltype(to_rule(std::declval<T const&>()));
template <class Rule, class In>
using check_of = typename Rule::template check<In>;

} // namespace penstock::detail
