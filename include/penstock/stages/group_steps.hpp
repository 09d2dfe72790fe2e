#pragma once

#include <penstock/engine/source_steps.hpp>
#include <penstock/stages/group_by.hpp>
#include <penstock/stages/group_slices.hpp>
#include <penstock/stages/grouping.hpp>

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

inline std::size_t result_width(grouping const& groups) { return groups.key_width() + groups.layout().count(); }

inline void fill_with_group(grouping const& groups, char* group, cell* cells, arena& memory) {
    groups.load_key(group, cells, memory);
    for (std::size_t i = 0; i < groups.layout().count(); ++i)
        cells[groups.key_width() + i] = groups.result(i, group, group, memory);
}

/// Gives the groups in memory in the order of their first rows.
class group_reader final : public reader {
public:
    /// `reported` are the sightings that `add` has given, in order.
    group_reader(std::shared_ptr<grouping> groups, buffer<sighting> reported, run_context const& run)
        : groups_(std::move(groups)), order_(std::move(reported)),
          per_morsel_(run.rows_per_morsel(result_width(*groups_))) {
        groups_->finish();
        std::vector<sighting> others = groups_->take_unreported();
        std::stable_sort(others.begin(), others.end());
        std::size_t const count = order_.size();
        order_.append(others.data(), others.size());
        std::inplace_merge(order_.begin(), order_.begin() + count, order_.end());
    }

    bool claim(morsel& piece) override { return piece.number * per_morsel_ < order_.size(); }

    void decode(morsel& piece) override {
        std::size_t const first = piece.number * per_morsel_;
        std::size_t const end = std::min(first + per_morsel_, order_.size());
        piece.rows.reset(result_width(*groups_));
        try {
            for (std::size_t i = first; i < end; ++i) {
                __builtin_prefetch(order_[std::min(i + 8, end - 1)].group + groups_->layout().size());
                __builtin_prefetch(order_[std::min(i + 8, end - 1)].group);
                // Another thread may have brought an earlier row since.
                if (group_layout::first_position(order_[i].group) == order_[i].position)
                    fill_with_group(*groups_, order_[i].group, piece.rows.add(), piece.memory);
            }
        } catch (error const& problem) {
            piece.fail_before(piece.rows.records.back(), problem);
        }
    }

private:
    std::shared_ptr<grouping> groups_;
    buffer<sighting> order_;
    std::size_t per_morsel_;
};

inline void write_slice(grouping const& groups, std::span<char* const> slice, slice_results& results) {
    std::vector<sighting> order;
    order.reserve(slice.size());
    for (char* const group : slice) order.push_back({group_layout::first_position(group), group});
    std::stable_sort(order.begin(), order.end());
    results.write(
        order.size(), result_width(groups),
        [&](std::size_t i, cell* cells, arena& memory) { fill_with_group(groups, order[i].group, cells, memory); },
        [](std::size_t, buffer<char>&) {}, [&](std::size_t i) { return order[i].position; });
}

/// Builds a `group_by` for a run. It has a name so that whoever splits a plan can find it there.
struct group_by_node {
    std::string name;
    schema const* input;
    std::vector<std::size_t> keys;
    std::shared_ptr<group_layout const> layout;

    void operator()(stream& flow, run_context& run) const {
        auto const groups = std::make_shared<grouping>(*input, keys, keys.size(), layout, run);
        auto const order = std::make_shared<buffer<sighting>>();
        auto const results = std::make_shared<slice_results>(groups->store());
        flow.add_stage(run, name);
        flow.add_step(step_mode::parallel, [groups](morsel& piece) {
            auto& firsts = piece.local<buffer<sighting>>(groups.get());
            firsts.clear();
            auto const found = groups->add(piece);
            if (!found.empty() && found[0].group != nullptr) firsts.append(found.data(), found.size());
        });
        // Noting the groups in input order spares sorting them.
        flow.add_step(step_mode::ordered, [groups, order](morsel& piece) {
            auto const& firsts = piece.local<buffer<sighting>>(groups.get());
            order->append(firsts.data(), firsts.size());
        });
        finish_in_slices(
            flow, run, groups, [order](morsel&) { *order = {}; },
            [groups, results](std::span<char* const> slice) { write_slice(*groups, slice, *results); });
        read_from(flow, [groups, order, results, &run]() -> std::unique_ptr<reader> {
            if (groups->has_spilled()) return results->read(result_width(*groups), run);
            return std::make_unique<group_reader>(groups, std::move(*order), run);
        });
    }
};

template <class>
plan group_by_plan(std::string const& name, schema const& input, std::vector<std::size_t> const& keys,
                   accumulators const& aggregates) {
    return plan(name, "merging", group_by_node{name, &input, keys, std::make_shared<group_layout const>(aggregates)});
}

} // namespace penstock::detail
