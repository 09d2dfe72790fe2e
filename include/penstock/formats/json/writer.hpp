#pragma once

#include <penstock/formats/json/options.hpp>
#include <penstock/formats/text_writer.hpp>
#include <penstock/formats/time_styles.hpp>
#include <penstock/io/place.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// Writes each row as an object on a line of its own. An absent cell leaves its key out.
class json_writer : public text_writer {
protected:
    json_writer(place const& where, json_options const& options, write_context const& run)
        : text_writer(where.write(run, options.encoding)), times_(conversion_options::from(options)) {}

    void open_text(buffer<char>& /*bytes*/) override {
        times_.begin(columns());
        for (column const& each : columns()) {
            buffer<char> key;
            append_json_string(key, each.name);
            key.push_back(':');
            keys_.push_back(memory_.copy(key.text()));
        }
    }

    void put_row(buffer<char>& bytes, morsel& piece, std::size_t row) const {
        cell const* const cells = times_.apply(piece.rows[row], piece.memory);
        bytes.push_back('{');
        for (std::size_t i = 0; i < keys_.size(); ++i) {
            if (cells[i].type == kind::absent) continue;
            bytes.end_at(copy_padded(bytes.room(keys_[i].size()), keys_[i].data(), keys_[i].size()));
            std::size_t const start = bytes.size();
            append_json(bytes, cells[i], columns()[i]);
            // JSON text from another source may be spread over lines.
            if (cells[i].type >= kind::json) std::replace_if(bytes.begin() + start, bytes.end(), is_space, ' ');
            bytes.push_back(',');
        }
        close_json(bytes, '}');
    }

private:
    time_styles times_;
    arena memory_;
    std::vector<std::string_view> keys_;
};

class json_lines_writer final : public json_writer {
public:
    json_lines_writer(place const& where, json_options const& options, write_context const& run)
        : json_writer(where, options, run) {
        refuse_records_path(options);
    }

private:
    void encode_rows(morsel& piece, buffer<char>& bytes) const override {
        for (std::size_t row = 0; row < piece.rows.size(); ++row) {
            put_row(bytes, piece, row);
            bytes.push_back('\n');
        }
    }
};

class json_document_writer final : public json_writer {
public:
    json_document_writer(place const& where, json_options const& options, write_context const& run)
        : json_writer(where, options, run), frame_(options.records) {}

private:
    static constexpr std::string_view separator = ",\n";

    void open_text(buffer<char>& bytes) override {
        json_writer::open_text(bytes);
        bytes.append(frame_.before);
    }

    void encode_rows(morsel& piece, buffer<char>& bytes) const override {
        for (std::size_t row = 0; row < piece.rows.size(); ++row) {
            bytes.append(separator);
            put_row(bytes, piece, row);
        }
    }

    std::size_t separator_size() const override { return separator.size(); }
    void close_text(buffer<char>& bytes) override { bytes.append(frame_.after); }

    json_frame frame_;
};

} // namespace penstock::detail
