#pragma once

#include <penstock/job/checkpoints/rows.hpp>
#include <penstock/value/converter.hpp>

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Reads a checkpoint as a flat table, with its run-time columns spread out among the others.
class saved_table_reader final : public checkpoint_reader {
public:
    /// Makes a row of the morsel from the cells of the table's.
    using converter = std::function<void(std::span<cell const> cells, morsel& piece, std::uint32_t record)>;

    saved_table_reader(std::string const& path, std::string const& name, cancellation const& progress)
        : checkpoint_reader(std::make_shared<checkpoint_file const>(path, name), progress) {
        morsel first;
        for (; first.number < file().rows.size() && first.rows.empty(); ++first.number)
            checkpoint_reader::decode(first);
        for (std::size_t i = 0; i < file().columns.size(); ++i) {
            if (file().columns[i].type != kind::group) {
                columns_->push_back(file().columns[i]);
                continue;
            }
            schema const* const labels = first.rows.empty() ? nullptr : group_in(first.rows[0][i]).labels;
            if (labels != nullptr) group_ = *labels;
            else if (first.labels) group_ = *first.labels;
            columns_->insert(columns_->end(), group_.begin(), group_.end());
        }
    }

    schema const& columns() const { return *columns_; }

    /// Before the first morsel.
    void give_rows(std::size_t width, converter convert) {
        width_ = width;
        convert_ = std::move(convert);
    }

    bool claim(morsel& piece) override {
        // Also a table without rows has columns.
        piece.labels = columns_;
        return checkpoint_reader::claim(piece);
    }

    void decode(morsel& piece) override {
        checkpoint_reader::decode(piece);
        std::swap(piece.rows, piece.spare);
        piece.labels = columns_;
        piece.rows.reset(width_, piece.spare.size());
        std::vector<cell> flat;
        for (std::uint32_t row = 0; row < piece.rows.size(); ++row) {
            flat.clear();
            for (std::size_t i = 0; i < piece.spare.width; ++i) {
                if (file().columns[i].type == kind::group) spread(group_in(piece.spare[row][i]), flat);
                else flat.push_back(piece.spare[row][i]);
            }
            convert_(flat, piece, row);
        }
    }

private:
    static cell_group group_in(cell const& value) {
        return value.type == kind::group ? codec<penstock::columns>::load(value).raw() : cell_group{};
    }

    void spread(cell_group const& group, std::vector<cell>& flat) const {
        if (group.labels == nullptr) flat.resize(flat.size() + group_.size());
        else if (std::ranges::equal(*group.labels, group_, {}, &column::name, &column::name))
            flat.insert(flat.end(), group.cells, group.cells + group_.size());
        else fail(cause::data, "{}: the rows have different run-time columns, so they are not one table", file().name);
    }

    std::shared_ptr<column_labels> columns_ = std::make_shared<column_labels>();
    schema group_;
    std::size_t width_ = 0;
    converter convert_;
};

} // namespace penstock::detail
