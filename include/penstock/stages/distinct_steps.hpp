#pragma once

#include <penstock/engine/stream.hpp>
#include <penstock/stages/distinct.hpp>
#include <penstock/stages/key_set.hpp>

#include <algorithm>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

namespace penstock::detail {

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

template <class>
plan distinct_plan(std::string const& name, schema const& input, std::vector<std::size_t> keys) {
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

} // namespace penstock::detail
