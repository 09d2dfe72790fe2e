#pragma once

#include <penstock/engine/reader.hpp>
#include <penstock/formats/json/block.hpp>
#include <penstock/formats/json/sample.hpp>
#include <penstock/io/place.hpp>

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// The first pieces of each input are cut on one thread and held back until they make a sample, which settles its
/// layout.
template <class Cutter>
class json_reader final : public reader {
public:
    json_reader(place const& where, json_options const& options, read_context const& run)
        : source_{options, Cutter::has_lines, json_frame(options.records)}, name_(where.name()),
          morsel_size_(run.morsel_size), untyped_(run.is_untyped()), stop_(run.stop) {
        source_.options.max_depth = std::clamp<std::size_t>(options.max_depth, 1, 1024);
        source_.options.max_record_size = usable_record_limit(options.max_record_size);
        if (!untyped_) declare(run.columns);
        inputs_ = where.read(run.stop, options.encoding);
    }

    bool claim(morsel& piece) override {
        auto& [block, cutter] = piece.local<claimed>(this);
        block.source = &source_;
        if (!sample_ && !cutter_) {
            std::optional<input> next = inputs_();
            if (!next) return false;
            take_sample(std::move(*next), block, piece.memory);
        }
        block.name = input_name_;
        block.layout = layout_;
        piece.labels = labels_;
        cutter = sample_ ? nullptr : cutter_;
        if (cutter) claim_from(*cutter, block);
        else if (!sample_->give(block, block_size())) sample_.reset();
        return true;
    }

    void scan(morsel& piece) override {
        if (auto& [block, cutter] = piece.local<claimed>(this); cutter) cutter->scan(block);
    }

    void confirm(morsel& piece) override {
        if (auto& [block, cutter] = piece.local<claimed>(this); cutter) std::exchange(cutter, nullptr)->confirm(block);
    }

    void decode(morsel& piece) override { piece.local<claimed>(this).block.decode(piece); }

    void finish() override {
        if (first_layout_ && !untyped_) first_layout_->require_all_keys(name_);
    }

private:
    struct claimed {
        json_block block;
        std::shared_ptr<Cutter> cutter; ///< None for a piece of the sample.
    };

    void declare(schema const& columns) {
        columns_ = {columns, conversion_options::from(source_.options), provenance_columns::from(source_.options)};
    }

    /// Until `untyped` has its columns, it may have as many as are allowed.
    std::size_t block_size() const {
        std::size_t const width = untyped_ && !labels_ ? source_.options.max_columns : columns_.size();
        return block_size_for(morsel_size_, width, std::string_view("{},").size());
    }

    void claim_from(Cutter& cutter, json_piece& piece) {
        piece.damage.reset();
        piece.is_unfinished = false;
        cutter.claim(piece);
        if (piece.last) cutter_.reset();
    }

    void take_sample(input from, json_piece& piece, arena& memory) {
        input_name_ = from.name;
        auto const cutter = cutter_ = std::make_shared<Cutter>(std::move(from), source_.options, block_size());
        sample_ = std::make_unique<json_sample>(source_.options, Cutter::has_lines);
        do {
            stop_.check();
            claim_from(*cutter, piece);
            cutter->scan(piece);
            cutter->confirm(piece);
        } while (!sample_->add(piece));
        if (piece.bytes.size() > 2 * morsel_size_) piece.bytes = {}; // The sample has a copy of this large record.
        settle_layout(memory);
        cutter->set_block_size(block_size());
    }

    void settle_layout(arena& memory) {
        json_key_list keys;
        if (untyped_ && !labels_) {
            sample_->for_each(nowhere, memory, [&](json_span const& record) {
                record.for_each(memory, [&](json_span const& member) {
                    keys.add(member.key);
                    if (keys.names.size() > source_.options.max_columns)
                        throw too_many_sampled_columns(input_name_, source_.options.max_columns);
                });
            });
            if (!keys.names.empty()) declare_untyped(keys.names);
        }
        auto const layout = std::make_shared<json_layout>(columns_, untyped_, sightings_);
        if (!untyped_) {
            json_binder binder(*layout, memory);
            sample_->for_each(evidence_rows, memory, [&](json_span const& record) {
                binder.observe(layout->root, record);
                keys.add_paths(record, memory);
            });
            layout->sampled_keys = std::move(keys.names);
        }
        if (!first_layout_ || first_layout_->sampled_keys.empty()) first_layout_ = layout;
        layout_ = layout;
    }

    void declare_untyped(std::vector<std::string> const& names) {
        auto const labels = untyped_labels(names, kind::any, provenance_columns::from(source_.options));
        for (std::size_t i = 0; i < names.size(); ++i) (*labels)[i].tells_absent = true;
        declare(*labels);
        labels_ = labels;
    }

    json_source source_;
    std::string name_;
    std::size_t morsel_size_;
    bool untyped_;
    cancellation stop_;

    // The rest belongs to `claim`.
    input_series inputs_;
    std::string input_name_;
    std::shared_ptr<Cutter> cutter_;      ///< None once all of the input is claimed.
    std::unique_ptr<json_sample> sample_; ///< None once all of it is given out.
    declared_columns columns_;
    std::shared_ptr<column_labels const> labels_;
    std::deque<json_sightings> sightings_;
    std::shared_ptr<json_layout const> first_layout_;
    std::shared_ptr<json_layout const> layout_;
};

} // namespace penstock::detail
