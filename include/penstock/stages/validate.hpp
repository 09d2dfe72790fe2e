#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/expr/rules.hpp>

#include <boost/hana/unpack.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace penstock {
namespace detail {

/// Puts a row's findings into words.
class verdict_writer {
public:
    judgement found;

    bool has_only_warnings() const {
        return std::ranges::all_of(found.findings, [](auto const& each) { return each.is_warning; });
    }

    /// `cells` is null if no details are wanted.
    template <class = void>
    std::span<failure const> failures(cell const* cells, schema const& columns, bool is_plain_value);

private:
    std::vector<failure> failures_;
    std::string text_;
};

template <class Rules, class... Fields>
auto narrow_fields(type_tag<row<Fields...>>)
    -> row<field<Fields::name, std::conditional_t<Rules::excludes_null(Fields::name.view()),
                                                  plain<typename Fields::type>, typename Fields::type>>...>;

template <class Rules, class In>
consteval auto check_validation() {
    if constexpr (is_fault<check_of<Rules, In>> || !record<In>) {
        return type_tag<unless_fault<In, check_of<Rules, In>>>{};
    } else {
        using narrowed = decltype(narrow_fields<Rules>(type_tag<fields_of<In>>{}));
        return type_tag<std::conditional_t<std::is_same_v<narrowed, fields_of<In>>, In, narrowed>>{};
    }
}

template <class Wanted, class Value>
auto const& narrowed_cell(Value const& value) {
    if constexpr (std::is_same_v<Wanted, Value>) return value;
    else return plain_value(value);
}

template <class Value>
Value narrowed_row(Value const& from, type_tag<Value>)
    requires(!record<Value>)
{
    return from;
}

template <class Row, class... Fields>
[[gnu::always_inline]] inline row<Fields...> narrowed_row(Row const& from, type_tag<row<Fields...>>) {
    return row<Fields...>(narrowed_cell<typename Fields::type>(from[col<Fields::name>])...);
}

template <class Rules, yields Gives>
struct validate_stage {
    Rules rules;
    std::optional<bad_row_policy> policy;

    template <class In>
    using output = typename decltype(check_validation<Rules, In>())::type;
    static constexpr bool ordered = Rules::ordered;
    static constexpr bool only_drops = true;
    static constexpr yields gives = Gives;

    std::string describe() const { return rules.info.name; }
    std::optional<bad_row_policy> bad_rows() const { return policy; }

    template <class In>
    verdict_writer start() const {
        return {};
    }

    template <class Row>
        requires ordered
    void foresee(Row const& element, arena& memory) const {
        boost::hana::unpack(rules.rules, [&](auto const&... each) { (show_ahead(each, element, memory), ...); });
    }

    template <class Row, class Next>
    [[gnu::always_inline]] flow push(Row const& element, verdict_writer& state, Next& next) const {
        state.found.memory = &next.memory();
        if constexpr (ordered) {
            state.found.waiting.clear();
            state.found.budget = next.budget();
        }
        rules.test(element, state.found);
        if (!state.found.findings.empty()) [[unlikely]] {
            bool const stays = state.has_only_warnings();
            flow const after = report(narrowed_row(element, type_tag<Row>{}), state, next);
            if (!stays) return after;
        }
        if constexpr (ordered)
            for (rule_memory* each : state.found.waiting) each->remember_row();
        using out = borrowed<typename Next::output>;
        if constexpr (std::is_same_v<out, Row>) return next(element);
        else return next(narrowed_row(element, type_tag<out>{}));
    }

private:
    template <class Rule, class Row>
    static void show_ahead(Rule const& rule, Row const& element, arena& memory) {
        if constexpr (requires { rule.foresee(element, memory); }) rule.foresee(element, memory);
    }

    // It takes a copy, so that on the usual path the row can stay in registers.
    template <class Row>
    [[gnu::noinline]] static flow report(Row const& element, verdict_writer& state, stage_context const& next) {
        using type = owned<Row>;
        cell* cells = nullptr;
        if (next.wants_details() && !state.has_only_warnings()) {
            cells = next.memory().allocate<cell>(width_of<type>);
            store_element<type>(element, cells, next.memory());
        }
        return next.reject(element, state.failures(cells, schema_of<type>(), !record<type>));
    }
};

} // namespace detail

/// Makes a bad row of each that breaks a rule, and reports every rule that it breaks. A rule is a boolean
/// expression, a callable, or one of the named rules; it passes on null. The last argument may be a policy.
template <class... Arguments>
    requires(sizeof...(Arguments) > 0)
auto validate(Arguments const&... arguments) {
    using last = detail::type_at<sizeof...(Arguments) - 1, Arguments...>;
    constexpr bool may_drop = detail::policy<last> && !std::is_same_v<last, detail::stop_policy>;
    boost::hana::basic_tuple<std::remove_reference_t<Arguments const>*...> const all(&arguments...);
    return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
        using rules = detail::all_rule<detail::rule_of<detail::type_at<Is, Arguments...>>...>;
        return chain(detail::validate_stage<rules, may_drop ? yields::at_most_one : yields::one>{
            rules("validate", detail::to_rule(*boost::hana::at_c<Is>(all))...), detail::policy_among(arguments...)});
    }(std::make_index_sequence<sizeof...(Arguments) - (detail::policy<last> ? 1 : 0)>{});
}

} // namespace penstock
