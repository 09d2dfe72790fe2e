#pragma once

#include <penstock/engine/reader.hpp>
#include <penstock/formats/json/block.hpp>
#include <penstock/io/place.hpp>

#include <algorithm>
#include <deque>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// The names of keys in the order in which they were first seen.
class json_key_list {
public:
    std::vector<std::string> names;

    void add(std::string_view name) {
        if (!known_.contains(name)) names.push_back(*known_.emplace(name).first);
    }

    /// Adds the dotted names of what `value` holds, as many as a message needs.
    void add_paths(json_value const& value, std::string const& prefix = {}) {
        constexpr std::size_t most = 500;
        value.for_each([&](json_value const& child) {
            if (names.size() >= most || prefix.size() + child.key.size() >= most) return;
            std::string const path = prefix + std::string(child.key);
            if (value.is_object()) add(path);
            if (child.extent > 1) add_paths(child, value.is_object() ? path + '.' : path);
        });
    }

private:
    std::set<std::string, std::less<>> known_;
};

/// The first pieces of each input are held back until they make a sample, which settles its layout.
template <class Cutter>
class json_reader final : public reader {
public:
    json_reader(place const& where, json_options const& options, read_context const& run)
        : source_{options, Cutter::has_lines, json_frame(options.records)}, name_(where.name()),
          block_size_(run.morsel_size), untyped_(run.is_untyped()) {
        source_.options.max_depth = std::clamp<std::size_t>(options.max_depth, 1, 1024);
        source_.options.max_record_size = std::min<std::size_t>(options.max_record_size, 1 << 29);
        if (!untyped_) declare(run.columns);
        inputs_ = where.read(run.stop, options.encoding);
    }

    bool claim(morsel& piece) override {
        auto& [block, cutter] = piece.local<claimed>(this);
        if (!cutter_) {
            std::optional<input> next = inputs_();
            if (!next) return false;
            cutter_ = std::make_shared<Cutter>(std::move(*next), source_.options, block_size_);
        }
        cutter = cutter_;
        block.source = &source_;
        block.name = cutter->name();
        block.damage.reset();
        block.is_unfinished = false;
        cutter->claim(block);
        if (block.last) cutter_.reset();
        return true;
    }

    void scan(morsel& piece) override {
        auto& [block, cutter] = piece.local<claimed>(this);
        cutter->scan(block);
    }

    void confirm(morsel& piece) override {
        auto& [block, cutter] = piece.local<claimed>(this);
        std::exchange(cutter, nullptr)->confirm(block);
        if (!layout_ && completes_sample(block)) settle_layout(block, piece.memory);
        block.layout = layout_;
        piece.labels = labels_;
        if (block.last) layout_.reset();
    }

    void decode(morsel& piece) override {
        json_block& block = piece.local<claimed>(this).block;
        if (block.layout) block.decode(piece);
    }

    void finish() override {
        if (first_layout_ && !untyped_) first_layout_->require_all_keys(name_);
    }

private:
    struct claimed {
        json_block block;
        std::shared_ptr<Cutter> cutter;
    };

    void declare(schema const& columns) {
        columns_ = {columns, conversion_options::from(source_.options), provenance_columns::from(source_.options)};
    }

    /// Holds the block's text back, or else gives it all that was held.
    bool completes_sample(json_block& block) {
        if (held_.empty()) {
            held_start_ = block.start;
            lead_ = 0;
        }
        held_.append(block.text());
        held_unterminated_ = held_unterminated_ || block.unterminated;
        lead_ = std::min(held_.text().find_first_not_of(" \t\r\n,", lead_), held_.size());
        bool const has_room =
            held_.size() - lead_ <= source_.options.sample_size && lead_ <= source_.options.max_record_size;
        if (has_room && !block.last && !block.damage) return false;
        block.take_text(held_);
        block.start = held_start_;
        block.unterminated = std::exchange(held_unterminated_, false);
        return true;
    }

    template <class Visit>
    void for_each_sampled(json_block& block, arena& memory, std::size_t most, Visit visit) const {
        json_cursor cursor(block, Cutter::has_lines, source_.options);
        auto const is_within = [&] {
            return std::cmp_less_equal(cursor.position() - (block.text().data() + lead_), source_.options.sample_size);
        };
        for (std::size_t count = 0; count < most && cursor.find_record([] {}) && is_within(); ++count) {
            json_record const found = cursor.read(block.tree, memory);
            if (found.state > json_record::bad) return;
            if (found.state == json_record::good) visit(*found.object);
        }
    }

    void settle_layout(json_block& block, arena& memory) {
        json_key_list keys;
        if (untyped_ && !labels_) {
            for_each_sampled(block, memory, nowhere, [&](json_value const& record) {
                record.for_each([&](json_value const& member) {
                    keys.add(member.key);
                    if (keys.names.size() > source_.options.max_columns)
                        fail(cause::data, "{}: the first records have more different keys than the .max_columns of {}",
                             block.name, source_.options.max_columns);
                });
            });
            if (!keys.names.empty()) declare_untyped(keys.names);
        }
        auto const layout = std::make_shared<json_layout>(columns_, untyped_, sightings_);
        if (!untyped_) {
            json_binder binder(*layout, memory);
            for_each_sampled(block, memory, evidence_rows, [&](json_value const& record) {
                binder.observe(layout->root, record);
                keys.add_paths(record);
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
    std::size_t block_size_;
    bool untyped_;
    input_series inputs_;
    std::shared_ptr<Cutter> cutter_;

    // The rest belongs to `confirm`.
    declared_columns columns_;
    std::shared_ptr<column_labels const> labels_;
    std::deque<json_sightings> sightings_;
    std::shared_ptr<json_layout const> first_layout_;
    std::shared_ptr<json_layout const> layout_;
    buffer<char> held_;
    json_position held_start_;
    std::size_t lead_ = 0; ///< The bytes before the first record, which do not count towards the sample.
    bool held_unterminated_ = false;
};

} // namespace penstock::detail
