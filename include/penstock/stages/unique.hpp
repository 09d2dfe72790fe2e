#pragma once

#include <penstock/expr/rule.hpp>
#include <penstock/schema/reshaping.hpp>

#include <array>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

namespace penstock {
namespace detail {

/// The keys of the rows that a `validate` stage has kept.
struct seen_keys : rule_memory {
    virtual void expect(std::span<cell const> key) = 0;
    /// `remember_row` adds the key of the latest call.
    virtual bool is_new(std::span<cell const> key) = 0;
};

/// Without a budget, all keys stay in memory.
template <class = void>
std::shared_ptr<seen_keys> make_seen_keys(memory_budget* budget);

template <class T>
concept is_built_in_key = std::is_arithmetic_v<T> || std::is_same_v<owned<T>, std::string>;

template <label... Names>
struct unique_rule : rule_base {
    // Each run works on its own copy of the rule, made before this is first set.
    mutable std::shared_ptr<seen_keys> seen;

    template <class In>
    static auto checked() {
        return type_tag<unless_fault<void, as_table<columns_named<In, Names...>>>>{};
    }
    template <class In>
    using check = typename decltype(checked<In>())::type;
    static constexpr bool ordered = true;

    template <class Row>
    bool test(Row const& element, judgement& found) const {
        if (!(has_value(element[col<Names>]) && ...)) return true;
        if (!seen) seen = make_seen_keys(found.budget);
        if (!seen->is_new(key_of(element, *found.memory))) return found.fail(info);
        found.waiting.push_back(seen.get());
        return true;
    }

    template <class Row>
    void foresee(Row const& element, arena& memory) const {
        // Storing a user's type may throw, which it must not do before its row's turn.
        if constexpr ((is_built_in_key<plain<column_type<Row, Names>>> && ...))
            if (seen) seen->expect(key_of(element, memory));
    }

private:
    template <class Row>
    static std::array<cell, sizeof...(Names)> key_of(Row const& element, arena& memory) {
        return {codec<owned<column_type<Row, Names>>>::store(element[col<Names>], memory)...};
    }
};

template <label... Names>
struct unique_tag {
    static unique_rule<Names...> make_rule() {
        return {{{fmt::format("unique({})", list_of_names<Names...>()), {Names.view()...}}}, nullptr};
    }
};

} // namespace detail

/// No earlier row that passed the stage has the same values in these columns. A key with a null passes.
template <label... Names>
    requires(sizeof...(Names) > 0)
inline constexpr detail::unique_tag<Names...> unique{};

} // namespace penstock
