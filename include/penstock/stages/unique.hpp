#pragma once

#include <penstock/expr/rule.hpp>
#include <penstock/schema/reshaping.hpp>
#include <penstock/stages/key_set.hpp>

#include <memory>
#include <numeric>
#include <span>
#include <vector>

namespace penstock {
namespace detail {

/// The keys of the rows that a `validate` stage has kept.
class seen_keys final : public rule_memory {
public:
    seen_keys(std::size_t width, memory_budget* budget)
        : positions_(width), keys_(budget != nullptr ? *budget : unlimited_) {
        std::iota(positions_.begin(), positions_.end(), 0U);
    }

    bool is_new(cell const* key) {
        latest_.assign(key, positions_.size(), 1, positions_);
        return !keys_.contains(latest_.keys()[0]);
    }
    void remember_row() override { keys_.add_new(latest_.keys()[0]); }

private:
    std::vector<std::size_t> positions_;
    key_batch latest_;
    memory_budget unlimited_{SIZE_MAX, 1};
    key_set keys_;
};

template <label... Names>
struct unique_rule : rule_base {
    // Each run works on its own copy of the rule, made before this is first set.
    mutable std::shared_ptr<seen_keys> seen;

    template <class In>
    using check = unless_fault<void, as_table<columns_named<In, Names...>>>;
    static constexpr bool ordered = true;

    template <class Row>
    bool test(Row const& element, judgement& found) const {
        if (!(has_value(element[col<Names>]) && ...)) return true;
        if (!seen) seen = std::make_shared<seen_keys>(sizeof...(Names), found.budget);
        cell const key[] = {codec<owned<column_type<Row, Names>>>::store(element[col<Names>], *found.memory)...};
        if (!seen->is_new(key)) return found.fail(info);
        found.waiting.push_back(seen.get());
        return true;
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
