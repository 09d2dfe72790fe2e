#pragma once

#include <penstock/formats/declared_columns.hpp>

#include <algorithm>

namespace penstock::detail {

/// Applies a writer's `.date_format` to the dates and times of a row, at any depth. Any number of threads may use it.
class time_styles {
public:
    /// Throws for an option under which the output would not read back.
    explicit time_styles(conversion_options options) : options_(std::move(options)) {
        for (column_options const& each : options_.columns)
            if (each.epoch != epoch::none)
                fail(cause::usage, "column {}: times are written as text; .epoch is for reading", excerpt(each.name));
    }

    /// Call it before `apply`.
    void begin(schema const& columns) {
        auto const has_pattern = [](column_options const& each) { return !each.date_format.empty(); };
        if (!options_.date_format.empty() || std::ranges::any_of(options_.columns, has_pattern))
            columns_ = {columns, options_};
    }

    /// The row itself, or a copy in `memory` with text for the times that have a pattern.
    cell const* apply(cell const* row, arena& memory) const {
        if (columns_.size() == 0) return row;
        cell* const made = memory.allocate<cell>(columns_.size());
        for (std::size_t i = 0; i < columns_.size(); ++i) made[i] = styled(row[i], columns_[i], memory);
        return made;
    }

private:
    static cell styled(cell const& value, converter const& type, arena& memory) {
        if (value.has_items() && value.type == type.type().type) {
            cell* const items = memory.allocate<cell>(value.size);
            for (std::size_t i = 0; i < value.size; ++i)
                items[i] = styled(value.items[i], type.children()[value.type == kind::list ? 0 : i], memory);
            return cell::of_items(value.type, items, value.size);
        }
        if (value.type < kind::date || value.type > kind::instant || type.date_format().empty()) return value;
        buffer<char> text;
        append_time(text, value.integer * (value.type == kind::date ? micros_per_day : 1), type.date_format());
        return cell::of_text(memory.copy(text.text()));
    }

    conversion_options options_;
    declared_columns columns_; ///< None if no column has a pattern.
};

} // namespace penstock::detail
