#pragma once

#include <penstock/formats/header.hpp>
#include <penstock/job/checkpoints/table_reader.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock {

/// The rows of a checkpoint, as a source. Any program may read them, whatever became of the run that saved them.
class saved_rows {
public:
    explicit saved_rows(std::string path) : path_(std::move(path)) {}

    std::string describe() const { return fmt::format("saved_rows({})", path_); }

    std::unique_ptr<reader> open(read_context const& run) const {
        run.stop.announce_path(path_);
        auto table = std::make_unique<detail::saved_table_reader>(path_, run.stop);
        schema const& saved = table->columns();
        if (run.is_untyped())
            table->give_rows(saved.size(), [](std::span<cell const> cells, morsel& piece, std::uint32_t record) {
                std::ranges::copy(cells, piece.rows[record]);
            });
        else table->give_rows(run.columns.size(), conversion(saved, detail::declared_columns(run.columns, {})));
        return table;
    }

private:
    detail::saved_table_reader::converter conversion(schema const& saved,
                                                     detail::declared_columns const& wanted) const {
        std::vector<std::string> names;
        for (column const& each : saved) names.push_back(each.name);
        detail::header_match const match(wanted, std::move(names));
        match.require_whole(path_);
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
};

} // namespace penstock
