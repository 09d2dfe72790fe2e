#pragma once

#include <penstock/engine/arguments.hpp>
#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>
#include <penstock/stages/key_set.hpp>

#include <memory>
#include <numeric>
#include <string>
#include <vector>

namespace penstock {
namespace detail {

/// Run-time columns as a list of labels and values, since equal labels need not be the same object.
inline cell with_labels_inside(cell const& value, arena& memory) {
    if (value.type != kind::group) return value;
    auto const& group = *static_cast<cell_group const*>(value.object);
    std::size_t const count = group.labels->size();
    cell* const items = memory.allocate<cell>(2 * count);
    for (std::size_t i = 0; i < count; ++i) {
        items[2 * i] = cell::of_text(memory.copy((*group.labels)[i].name));
        items[2 * i + 1] = group.cells[i];
    }
    return cell::of_items(kind::list, items, 2 * count);
}

/// With no `keys`, whole rows are compared.
inline plan distinct_plan(std::string const& name, schema const& input, std::vector<std::size_t> keys) {
    if (keys.empty()) {
        keys.resize(input.size());
        std::iota(keys.begin(), keys.end(), 0U);
    }
    bool const has_labels = std::ranges::any_of(keys, [&](std::size_t at) { return input[at].type == kind::group; });
    struct scratch {
        key_batch keys;
        buffer<cell> cells;
        buffer<bool> is_new;
    };
    return plan(name, "ordered", [=](stream& flow, run_context& run) {
        auto const seen = std::make_shared<key_set>(run.memory);
        flow.add_stage(run, name);
        flow.add_step(step_mode::parallel, [=](morsel& piece) {
            auto& own = piece.local<scratch>(seen.get());
            own.cells.clear();
            if (has_labels)
                for (cell const& each : piece.rows.cells) own.cells.push_back(with_labels_inside(each, piece.memory));
            own.keys.assign((has_labels ? own.cells : piece.rows.cells).data(), piece.rows.width, piece.rows.size(),
                            keys);
        });
        flow.add_step(step_mode::ordered, [seen](morsel& piece) {
            auto& own = piece.local<scratch>(seen.get());
            own.is_new.resize(piece.rows.size());
            seen->add_all(own.keys.keys().first(piece.rows.size()),
                          [&](std::size_t row, bool is_new) { own.is_new[row] = is_new; });
            piece.rows.keep_if([&](std::size_t row) { return own.is_new[row]; });
            piece.count_rows();
        });
    });
}

template <class In, label... Names>
consteval auto check_distinct_keys() {
    if constexpr (sizeof...(Names) == 0) return type_tag<as_table<In>>{};
    else return type_tag<unless_fault<In, as_table<columns_named<In, Names...>>>>{};
}

template <label... Names>
struct distinct_stage : planned_stage {
    template <class In>
    static auto checked() {
        return check_distinct_keys<In, Names...>();
    }
    template <class In>
    using output = typename decltype(checked<In>())::type;
    static constexpr yields gives = yields::at_most_one;

    template <class In>
    plan attach() const {
        return distinct_plan(describe_call("distinct", list_of_names<Names...>()), schema_of<In>(),
                             positions_in<In, Names...>());
    }
};

} // namespace detail

/// Keeps the first row with each key, in input order; with `distinct<>`, the key is the whole row. Null equals null.
template <label... Names>
inline constexpr chain<detail::distinct_stage<Names...>> distinct(detail::distinct_stage<Names...>{});

} // namespace penstock
