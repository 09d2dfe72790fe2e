#pragma once

#include <penstock/engine/writer.hpp>
#include <penstock/formats/header.hpp>
#include <penstock/job/checkpoints/table_reader.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock {
namespace detail {

class saved_rows_writer final : public writer {
public:
    saved_rows_writer(std::string const& path, transaction& outputs) : out_(path, outputs, run_fate::set_aside) {}

    void begin(schema const& columns) override { out_.add_columns(columns); }
    void encode(morsel& piece) override { piece.local<row_encoder>(this).encode(piece, nullptr); }
    void append(morsel& piece) override { piece.local<row_encoder>(this).append_to(out_); }
    void finish() override { out_.finish(); }

private:
    checkpoint_writer out_;
};

} // namespace detail

/// A file in the format of checkpoints. As a source it gives their rows to any program, whatever became of the run
/// that saved them. As a sink it keeps rows with their exact types, and commits with the run.
class saved_rows {
public:
    /// A `name` is shown in place of the path.
    explicit saved_rows(std::string path, std::string name = {}) : path_(std::move(path)), name_(std::move(name)) {}

    std::string describe() const { return name_.empty() ? fmt::format("saved_rows({})", path_) : name_; }

    std::unique_ptr<writer> open(write_context const& run) const {
        return std::make_unique<detail::saved_rows_writer>(path_, run.outputs);
    }

    std::unique_ptr<reader> open(read_context const& run) const {
        run.stop.announce_path(path_);
        auto table = std::make_unique<detail::saved_table_reader>(path_, shown(), run.stop);
        schema const& saved = table->columns();
        if (run.is_untyped())
            table->give_rows(saved.size(), [](std::span<cell const> cells, morsel& piece, std::uint32_t record) {
                std::ranges::copy(cells, piece.rows[record]);
            });
        else table->give_rows(run.columns.size(), conversion(saved, detail::declared_columns(run.columns, {})));
        return table;
    }

private:
    std::string const& shown() const { return name_.empty() ? path_ : name_; }

    detail::saved_table_reader::converter conversion(schema const& saved,
                                                     detail::declared_columns const& wanted) const {
        std::vector<std::string> names;
        names.reserve(saved.size());
        for (column const& each : saved) names.push_back(each.name);
        detail::header_match const match(wanted, std::move(names));
        match.require_whole(shown());
        return [&saved, wanted, positions = match.positions()](std::span<cell const> cells, morsel& piece,
                                                               std::uint32_t record) {
            for (std::size_t i = 0; i < positions.size(); ++i) {
                cell value = positions[i] == detail::nowhere ? cell::of(kind::absent, 0) : cells[positions[i]];
                // Only the saved column knows the names within a nested row.
                if (value.has_items())
                    value = cell::of_text(piece.memory.copy(detail::text_of(value, saved[positions[i]])), kind::json);
                wanted.convert(piece, record, i, value);
            }
        };
    }

    std::string path_;
    std::string name_;
};

} // namespace penstock
