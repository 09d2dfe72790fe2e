#pragma once

#include <penstock/engine/morsel.hpp>
#include <penstock/formats/json/binder.hpp>
#include <penstock/formats/json/cursor.hpp>
#include <penstock/formats/json/fast_reader.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace penstock::detail {

/// What all morsels of a source share.
struct json_source {
    json_options options;
    bool has_lines;
    json_frame frame;
};

/// One morsel of JSON: its text, how that becomes rows, and where its records stand.
class json_block final : public origin, public json_piece {
public:
    json_source const* source = nullptr;
    std::string name;
    std::shared_ptr<json_layout const> layout;

    void decode(morsel& piece) {
        piece.origin = this;
        piece.memory.trust(text());
        piece.rows.reset(layout->columns.size());
        records_.clear();
        counted_ = lines_ = 0;
        if (fast_layout_ != layout) {
            fast_.emplace(*layout, source->has_lines, source->options.max_depth);
            fast_layout_ = layout;
        }
        read_records(piece, *fast_); // NOLINT(bugprone-unchecked-optional-access): it is set with `fast_layout_`
        layout->columns.add_provenance(piece);
        if (damage) piece.fail_before(static_cast<std::uint32_t>(records_.size()), *damage);
    }

    std::optional<framing> frame() const override {
        return source->has_lines ? framing{} : framing{source->frame.before, ",\n", source->frame.after};
    }

    location locate(std::uint32_t record) override {
        std::string_view const original = records_[record];
        std::size_t const line = line_at(std::to_address(original.begin()));
        return {name, static_cast<std::int64_t>(line), original, source->has_lines ? "" : shown(line, record)};
    }

private:
    void read_records(morsel& piece, json_fast_reader& fast) {
        json_cursor cursor(*this, source->has_lines, source->options);
        json_binder binder(*layout, piece.memory);
        bool const is_utf8 = simdjson::validate_utf8(text().data(), text().size());
        fast.start(text(), piece.memory);
        for (std::uint32_t record = 0; cursor.find_record([&] { piece.skip_row(record); }); ++record) {
            char const* const first = cursor.position();
            cell* const cells = piece.rows.add(record);
            if (!(is_utf8 && cursor.accept(fast.read(first, cells))) && !read_slowly(piece, cursor, binder, record))
                return piece.rows.resize(record);
            records_.push_back({first, cursor.position()});
        }
    }

    /// False if nothing after the record can be read.
    [[gnu::noinline]] bool read_slowly(morsel& piece, json_cursor& cursor, json_binder& binder, std::uint32_t record) {
        json_record const found = cursor.read(checker_, piece.memory);
        if (found.state == json_record::good) binder.fill(found.object, piece, record, is_single);
        if (found.state == json_record::bad) piece.reject_record(record, {"", "json", "", found.problem});
        if (found.state == json_record::fatal)
            damage.emplace(cause::data, fmt::format("{}: {}", shown(line_at(found.where), record), found.problem));
        return found.state <= json_record::bad;
    }

    std::size_t line_at(char const* position) {
        auto const at = static_cast<std::size_t>(position - text().data());
        if (at < counted_) counted_ = lines_ = 0;
        lines_ += count_lines(text().substr(counted_, at - counted_));
        counted_ = at;
        return start.line + lines_;
    }

    /// A document may be all one line, so its records also go by their index.
    std::string shown(std::size_t line, std::uint32_t record) const {
        if (source->has_lines || is_single) return fmt::format("{}:{}", name, line);
        return fmt::format("{}:{} ({}[{}])", name, line, source->options.records, start.record + record);
    }

    json_checker checker_;
    buffer<std::string_view> records_;
    std::shared_ptr<json_layout const> fast_layout_;
    std::optional<json_fast_reader> fast_;
    std::size_t counted_ = 0;
    std::size_t lines_ = 0;
};

} // namespace penstock::detail
