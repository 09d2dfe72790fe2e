#pragma once

#include <penstock/connectors/spark/state_bytes.hpp>
#include <penstock/engine/stream.hpp>
#include <penstock/stages/pivot.hpp>
#include <penstock/stages/pivot_table.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

// An aggregate in two halves, each of which is the ordinary stage with other accumulators, and so can spill. The
// first gives each group's states as bytes, and the second takes those in place of values.
namespace penstock::detail {

/// A row as it goes through a shuffle: what it is partitioned or sorted by, a pivot's `across` key, and its cells.
using parcel = row<field<"key", bytes>, field<"across", bytes>, field<"cells", bytes>>;

/// Does what another accumulator does. Both must stand at the same place in their layouts.
class forwarding_accumulator : public accumulator {
public:
    forwarding_accumulator(accumulator const& inner, state_carrier carrier)
        : accumulator(inner), inner_(inner), carrier_(carrier) {}

    void start(char* group) const override { inner_.start(group); }
    void destroy(std::span<char* const> groups) const override { inner_.destroy(groups); }
    std::size_t add(grouped_rows const& rows) const override { return inner_.add(rows); }
    void merge(char* group, char const* other) const override { inner_.merge(group, other); }
    cell result(char* group, arena& memory) const override { return inner_.result(group, memory); }

protected:
    void carry(state_channel channel, char* group) const { carrier_(channel, group + offset); }

private:
    accumulator const& inner_;
    state_carrier carrier_;
};

/// Its result is its state.
class saving_accumulator final : public forwarding_accumulator {
public:
    saving_accumulator(accumulator const& inner, state_carrier carrier, position_map positions)
        : forwarding_accumulator(inner, carrier), positions_(std::move(positions)) {
        result_type = {.type = kind::bytes};
    }

    cell result(char* group, arena& memory) const override {
        buffer<char> saved;
        carry({saved, positions_, memory}, group);
        return cell::of_text(memory.copy(saved.text()), kind::bytes);
    }

private:
    position_map positions_;
};

/// Its input, the column at `at`, holds saved states.
class loading_accumulator final : public forwarding_accumulator {
public:
    loading_accumulator(accumulator const& inner, state_carrier carrier, std::size_t at)
        : forwarding_accumulator(inner, carrier) {
        has_input = true;
        input = at;
    }

    std::size_t add(grouped_rows const& rows) const override {
        memory_block const room(offset + size);
        auto const end = [this](char* group) { destroy({&group, 1}); };
        arena memory;
        std::size_t growth = 0;
        for (std::size_t i = 0; i < rows.count; ++i) {
            cell const& saved = rows.cells[rows.numbers[i] * rows.width + input];
            start(room.data());
            std::unique_ptr<char, decltype(end)> const loaded(room.data(), end);
            memory.clear();
            carry({saved.characters, memory}, loaded.get());
            merge(rows.groups[i], loaded.get());
            growth += saved.size > size ? saved.size : 0;
        }
        return growth;
    }
};

/// Gives the position of a group's first row, which every group knows.
class first_row_accumulator final : public accumulator {
public:
    explicit first_row_accumulator(position_map positions) : positions_(std::move(positions)) {}

    void start(char*) const override {}
    void destroy(std::span<char* const>) const override {}
    std::size_t add(grouped_rows const&) const override { return 0; }
    void merge(char*, char const*) const override {}
    cell result(char* group, arena&) const override {
        std::uint64_t const first = group_layout::first_position(group);
        return cell::of(kind::integer, first == UINT64_MAX ? 0 : static_cast<std::int64_t>(positions_(first)));
    }

private:
    position_map positions_;
};

/// A step that belongs to the stage before it, and has no line in a plan.
inline plan unnamed_step(step_mode mode, std::function<void(morsel&)> work) {
    return plan_node{{}, [mode, work = std::move(work)](stream& flow, run_context&) { flow.add_step(mode, work); }};
}

/// Leaves of the rows only their number.
inline plan without_columns() {
    return unnamed_step(step_mode::parallel, [](morsel& piece) { piece.rows.width = 0; });
}

/// Ends the input once it is sure that not all of it is bad.
inline plan until_a_good_row() {
    return unnamed_step(step_mode::ordered, [](morsel& piece) {
        if (!piece.halt && (!piece.rows.empty() || piece.incidents.size() < piece.records)) piece.stop_after(no_record);
    });
}

struct cell_range {
    std::size_t first = 0;
    std::size_t count = 0;
};

/// Makes a parcel of each row.
inline plan wrap_parcels(cell_range key, cell_range across) {
    return unnamed_step(step_mode::parallel, [=](morsel& piece) {
        buffer<char> made;
        auto const take = [&] {
            cell const whole = cell::of_text(piece.memory.copy(made.text()), kind::bytes);
            made.clear();
            return whole;
        };
        piece.spare.reset(parcel::width);
        for (std::size_t i = 0; i < piece.rows.size(); ++i) {
            std::span<cell const> const cells(piece.rows[i], piece.rows.width);
            cell* const out = piece.spare.add(piece.rows.records[i]);
            append_row_key(made, cells.subspan(key.first, key.count));
            out[0] = take();
            for (cell const& each : cells.subspan(across.first, across.count)) pack(made, each);
            out[1] = take();
            for (cell const& each : cells) pack(made, each);
            out[2] = take();
        }
        std::swap(piece.rows, piece.spare);
    });
}

/// Gives the first `width` cells of each parcel.
inline plan unwrap_parcels(std::size_t width) {
    return unnamed_step(step_mode::parallel, [=](morsel& piece) {
        piece.spare.reset(width);
        for (std::size_t i = 0; i < piece.rows.size(); ++i) {
            char const* next = piece.rows[i][2].characters;
            for (cell& each : std::span(piece.spare.add(piece.rows.records[i]), width))
                next = unpack(next, each, piece.memory);
        }
        std::swap(piece.rows, piece.spare);
    });
}

/// A `pivot`, or a `group_by` as one with nothing across, in halves. It must outlive their plans.
class split_aggregate {
public:
    split_aggregate(pivot_terms terms, std::vector<state_carrier> carriers)
        : terms_(std::move(terms)), carriers_(std::move(carriers)), keys_(both_axes(terms_)) {
        for (std::size_t const at : keys_) halfway_.push_back((*terms_.input)[at]);
        halfway_.resize(keys_.size() + carriers_.size(), {.type = kind::bytes});
        halfway_.push_back({.type = kind::integer});
    }

    pivot_terms const& terms() const { return terms_; }
    bool is_pivot() const { return !terms_.across.empty(); }

    /// What the stage rejects before it aggregates.
    plan checks() const {
        if (terms_.declared.empty()) return {};
        return plan(terms_.name, "parallel", [this](stream& flow, run_context& run) {
            flow.add_stage(run, terms_.name, terms_.policy);
            flow.add_step(step_mode::parallel, [table = std::make_shared<pivot_table>(terms_, run)](morsel& piece) {
                table->reject_unknown_keys(piece);
                piece.count_rows();
            });
        });
    }

    /// From the checked rows of one partition to a parcel for each group, in one run. Parcels that have to meet
    /// have the same key, and a pivot's keys sort as its rows do.
    plan first_half(std::uint64_t partition) const {
        constexpr int row_bits = 40;
        auto const starts = std::make_shared<std::vector<std::uint64_t>>(1, partition << row_bits);
        position_map const positions = [starts](std::uint64_t at) { return (*starts)[at >> 32] + (at & UINT32_MAX); };
        accumulators saving;
        for (std::size_t i = 0; i < carriers_.size(); ++i)
            saving.push_back(std::make_shared<saving_accumulator>((*terms_.layout)[i], carriers_[i], positions));
        saving.push_back(std::make_shared<first_row_accumulator>(positions));
        return unnamed_step(step_mode::ordered,
                            [starts](morsel& piece) { starts->push_back(starts->back() + piece.rows.size()); }) +
               group_by_plan(terms_.name, *terms_.input, keys_, saving) +
               wrap_parcels({0, terms_.by.size()}, {terms_.by.size(), terms_.across.size()});
    }

    /// For a `group_by`: from those parcels to one for each finished row, whose key sorts as the rows do.
    plan merge_groups() const {
        accumulators all = loading();
        all.push_back(
            std::make_shared<typed_accumulator<picking_extreme<false>, std::int64_t>>(picking_extreme<false>{}));
        all.back()->has_input = true;
        all.back()->input = width();
        return unwrap_parcels(width() + 1) +
               group_by_plan(terms_.name, halfway_, positions_from(0, keys_.size()), all) +
               wrap_parcels({width(), 1}, {});
    }
    /// From those parcels to their rows.
    plan finished_groups() const { return unwrap_parcels(width()); }

    /// For a `pivot`: from the first half's parcels to rows. `across` are the distinct ones of all partitions.
    plan merge_pivot(std::vector<std::string> const& across) const {
        struct found_keys {
            arena memory;
            std::vector<cell> cells;
        };
        auto const found = std::make_shared<found_keys>();
        for (std::string const& key : across) {
            char const* next = found->memory.copy(key).data();
            for (std::size_t i = 0; i < terms_.across.size(); ++i)
                next = unpack(next, found->cells.emplace_back(), found->memory);
        }
        pivot_terms merging = terms_;
        merging.input = &halfway_;
        merging.by = positions_from(0, terms_.by.size());
        merging.across = positions_from(terms_.by.size(), terms_.across.size());
        merging.layout = std::make_shared<group_layout>(loading());
        merging.discovered = found->cells;
        return unwrap_parcels(width() + 1) +
               plan(terms_.name, "merging",
                    [found, build = pivot_node{merging}](stream& flow, run_context& run) { build(flow, run); });
    }

private:
    std::size_t width() const { return keys_.size() + carriers_.size(); }

    accumulators loading() const {
        accumulators made;
        for (std::size_t i = 0; i < carriers_.size(); ++i)
            made.push_back(std::make_shared<loading_accumulator>((*terms_.layout)[i], carriers_[i], keys_.size() + i));
        return made;
    }

    pivot_terms terms_;
    std::vector<state_carrier> carriers_;
    std::vector<std::size_t> keys_;
    schema halfway_; ///< The keys, the states, and the position of the group's first row.
};

} // namespace penstock::detail
