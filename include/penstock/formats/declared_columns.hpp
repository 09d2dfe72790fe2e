#pragma once

#include <penstock/engine/reader.hpp>
#include <penstock/value/converter.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace penstock::detail {

/// The names of the columns that a source fills in itself; empty for none.
struct provenance_columns {
    std::string file{};
    std::string line{};

    template <class Options>
    static provenance_columns from(Options const& options) {
        return {options.file_column, options.line_column};
    }
};

/// The position of the column `name`, which `option` has given.
inline std::size_t require_column(schema const& columns, std::string_view name, std::string_view option) {
    if (std::size_t const at = position_of(columns, name); at != nowhere) return at;
    std::string names;
    for (column const& each : columns) add_to_list(names, each.name);
    fail(cause::usage, "{} names {}, which is not among the columns ({})", option, excerpt(name), names);
}

/// The columns that a source has to fill, with a converter for each. A reader copies it for each input, lets
/// the converters observe that input's first values, and then shares the copy among its threads.
class declared_columns {
public:
    declared_columns() = default;
    declared_columns(schema const& columns, conversion_options const& options,
                     provenance_columns const& provenance = {}) {
        for (column const& each : columns) {
            if (each.type == kind::group)
                fail(cause::usage, "ps::untyped reads whole tables, and cannot be mixed with declared columns");
            converters_.emplace_back(each, options);
        }
        if (!provenance.file.empty()) file_ = require_column(columns, provenance.file, ".file_column");
        if (!provenance.line.empty()) line_ = require_column(columns, provenance.line, ".line_column");
        for (column_options const& each : options.columns) {
            converter const* const found = find_path(converters_, each.name);
            if (found == nullptr) require_column(columns, each.name, ".columns");
            else if (each.may_be_absent && !found->type().nullable)
                fail(cause::usage, "the column {} may be absent, so it must be a std::optional", excerpt(each.name));
        }
    }

    std::size_t size() const { return converters_.size(); }
    converter const& operator[](std::size_t i) const { return converters_[i]; }
    converter& operator[](std::size_t i) { return converters_[i]; }
    std::string const& name(std::size_t i) const { return converters_[i].type().name; }

    /// Whether column `i` comes from the input, and not from `add_provenance`.
    bool is_read(std::size_t i) const { return i != file_ && i != line_; }

    bool all_optional() const {
        for (std::size_t i = 0; i < size(); ++i)
            if (is_read(i) && !converters_[i].type().nullable) return false;
        return true;
    }

    /// Converts text into column `i` of a record, or else rejects the record or stops the run. The text is
    /// padded and lasts as long as the morsel.
    void convert(morsel& piece, std::uint32_t record, std::size_t i, std::string_view text, bool quoted) const {
        std::string why;
        verdict const found = converters_[i].from_text(text, quoted, piece.rows[record][i], piece.memory, why);
        if (found != verdict::good) report(piece, record, i, found, text, why);
    }

    /// The same for a value that has a type of its own.
    void convert(morsel& piece, std::uint32_t record, std::size_t i, cell const& value) const {
        std::string why;
        verdict const found = converters_[i].from_cell(value, piece.rows[record][i], piece.memory, why);
        if (found != verdict::good) report(piece, record, i, found, text_of(value), why);
    }

    void report(morsel& piece, std::uint32_t record, std::size_t i, verdict found, std::string_view value,
                std::string_view why) const {
        report(piece, record, found, {name(i), "type", value, why});
    }
    static void report(morsel& piece, std::uint32_t record, verdict found, failure const& what) {
        if (found == verdict::bad) piece.reject_record(record, what);
        else piece.fail_at(record, std::make_exception_ptr(error(cause::data, describe_failures({&what, 1}))));
    }

    /// Fills in the file and line of each record from the morsel's origin.
    void add_provenance(morsel& piece) const {
        if (file_ == nowhere && line_ == nowhere) return;
        std::string_view file;
        for (std::uint32_t record = 0; record < piece.rows.size(); ++record) {
            location const where = piece.origin->locate(record);
            if (file != where.source) file = piece.memory.copy(where.source);
            if (file_ != nowhere) convert(piece, record, file_, file, true);
            if (line_ != nowhere) convert(piece, record, line_, cell::of(kind::integer, where.line));
        }
    }

private:
    static converter const* find_path(std::vector<converter> const& among, std::string_view path) {
        for (converter const& each : among) {
            if (each.path() == path) return &each;
            if (converter const* const nested = find_path(each.children(), path)) return nested;
        }
        return nullptr;
    }

    std::vector<converter> converters_;
    std::size_t file_ = nowhere;
    std::size_t line_ = nowhere;
};

} // namespace penstock::detail
