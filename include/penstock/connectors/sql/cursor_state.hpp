#pragma once

#include <penstock/connectors/sql/session.hpp>
#include <penstock/formats/declared_columns.hpp>
#include <penstock/schema/element.hpp>
#include <penstock/value/converter.hpp>

#include <algorithm>
#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

namespace penstock::detail {

/// A value of a cursor's column.
struct cursor_point {
    std::int64_t number = 0;
    std::string text{};

    static cursor_point of(cell const& value) {
        return value.has_characters() ? cursor_point{0, std::string(value.text())} : cursor_point{value.integer};
    }
    friend std::strong_ordering operator<=>(cursor_point const&, cursor_point const&) = default;
};

struct cursor_terms {
    std::shared_ptr<sql_address const> address;
    std::string name;
    std::string by;
    kind type;
    cursor_point start;
    std::int64_t look_back;
};

/// FNV-1a of 128 bits. Fingerprints are stored, so this must not change within a format version.
inline std::string fingerprint(std::string_view text) {
    uint128 hash = uint128{0x6C62272E07BB0142} << 64 | 0x62B821756295C58D;
    for (char const c : text) hash = (hash ^ static_cast<unsigned char>(c)) * (uint128{1} << 88 | 0x13B);
    return fmt::format("{:016x}{:016x}", static_cast<std::uint64_t>(hash >> 64), static_cast<std::uint64_t>(hash));
}

/// A cursor during one run. It knows each row at or after its floor that has been passed on, and how often.
///
/// In the table, entry 0 of a cursor has the floor, and as its note what the fingerprints are of. Each further entry
/// has a row's value, its fingerprint as the note, and how many such rows there were.
class cursor_state {
public:
    static constexpr std::int64_t format_version = 1;
    static constexpr char const* table = "penstock_cursors";

    explicit cursor_state(cursor_terms terms, cancellation const& stop = {})
        : terms_(std::move(terms)), floor_(terms_.start) {
        if (!terms_.address->exists()) return;
        auto const connection = terms_.address->connect(sql_access::read, stop);
        if (connection->has_table(table)) read(*connection);
    }

    cursor_point const& least() const { return floor_; }

    /// Adds the cursor to what the run writes.
    std::shared_ptr<table_load> prepare_saving(sql_session& session, schema const& rows) {
        std::string subject = fmt::format("{} by {} of", type_phrase({.type = terms_.type}), terms_.by);
        for (column const& each : rows) subject += fmt::format(" ({}: {})", each.name, type_phrase(each));
        if (run_ > 0 && subject != subject_)
            fail(cause::usage,
                 "{}: it was kept for other columns, and cannot tell which rows are new; give it a new "
                 "name, and as its start the first value that is not loaded",
                 where());
        subject_ = std::move(subject);
        auto load = std::make_shared<table_load>(table, write_kind::append, true);
        load->columns = schema_of<entry>();
        load->key.assign(load->columns.begin(), load->columns.begin() + 2);
        load->key_is_primary = true;
        load->prelude = [name = terms_.name, run = run_, where = where()](sql_connection& connection,
                                                                          std::string const& quoted) {
            sql_dialect const& dialect = connection.dialect();
            std::string const rows_of = fmt::format("FROM {} WHERE {} = ?", quoted, dialect.quoted("name"));
            cell const values[] = {cell::of_text(name), cell::of(kind::integer, run)};
            connection.execute(fmt::format("DELETE {} AND {} = ?", rows_of, dialect.quoted("run")), values);
            if (connection.has_rows(fmt::format("SELECT 1 {} AND {} = 0", rows_of, dialect.quoted("entry")),
                                    {values, 1}))
                fail(cause::outside, "{}: another run has moved it meanwhile, so this one wrote nothing", where);
        };
        session.add_cursor();
        session.add(load);
        return load;
    }

    void keep_new(batch& rows, schema const& columns) {
        std::size_t const by = position_of(columns, terms_.by);
        for (std::size_t row = 0; row < rows.size(); ++row) raise_floor(cursor_point::of(rows[row][by]));
        rows.keep_if([&](std::size_t row) {
            cursor_point point = cursor_point::of(rows[row][by]);
            if (point < old_floor_) return false;
            if (point < floor_ && is_past_old(point)) return true;
            text_.clear();
            append_json_object(text_, rows[row], columns);
            sightings& found = seen_[{std::move(point), fingerprint(text_.text())}];
            return ++found.now > found.before;
        });
        // What is past the old rows and under the new floor will never be asked about again.
        auto const first = old_high_ ? seen_.upper_bound({*old_high_, "~"}) : seen_.begin();
        if (first != seen_.end() && first->first.first < floor_) seen_.erase(first, seen_.lower_bound({floor_, ""}));
    }

    void save(table_load& load) const {
        batch rows;
        arena memory;
        std::int64_t count = 0;
        rows.reset(entry::width);
        auto const add = [&](cursor_point const& point, std::string_view note, std::int64_t times) {
            store_element<entry>(
                borrowed<entry>(terms_.name, count++, format_version, run_ + 1, point.number, point.text, note, times),
                rows.add(), memory);
        };
        add(floor_, subject_, 0);
        for (auto each = seen_.lower_bound({floor_, ""}); each != seen_.end(); ++each) {
            if (rows.size() == 1000) {
                load.spool.add(rows);
                rows.reset(entry::width);
                memory.clear();
            }
            add(each->first.first, each->first.second, std::max(each->second.before, each->second.now));
        }
        load.spool.add(rows);
    }

private:
    using entry =
        row<field<"name", std::string>, field<"entry", std::int64_t>, field<"version", std::int64_t>,
            field<"run", std::int64_t>, field<"number", std::int64_t>, field<"text", std::optional<std::string>>,
            field<"note", std::string>, field<"times", std::int64_t>>;

    struct sightings {
        std::int64_t before = 0;
        std::int64_t now = 0;
    };

    std::string where() const { return fmt::format("{}: the cursor {}", terms_.address->name, excerpt(terms_.name)); }

    bool is_past_old(cursor_point const& point) const { return !old_high_ || point > *old_high_; }

    /// The floor never falls, since nothing is known of the rows under it.
    void raise_floor(cursor_point point) {
        if (__builtin_sub_overflow(point.number, terms_.look_back, &point.number)) return;
        if (point > floor_) floor_ = std::move(point);
    }

    void read(sql_connection& connection) {
        sql_dialect const& dialect = connection.dialect();
        schema const& columns = schema_of<entry>();
        arena memory;
        cell const name = cell::of_text(terms_.name);
        std::string const from = fmt::format("FROM {} WHERE {} = ?", dialect.quoted(table), dialect.quoted("name"));
        batch const versions = connection.all_rows(
            fmt::format("SELECT DISTINCT {} {}", dialect.quoted("version"), from), {&name, 1}, memory);
        for (cell const& each : versions.cells)
            if (text_of(each) != std::to_string(format_version))
                fail(cause::usage, "{} has the format version {}, and this Penstock reads {}", where(), text_of(each),
                     format_version);
        batch const rows =
            connection.all_rows(fmt::format("SELECT {} {}", dialect.names(columns), from), {&name, 1}, memory);
        declared_columns const converters(columns, {});
        std::string why;
        for (std::size_t i = 0; i < rows.cells.size(); ++i)
            if (converters[i % rows.width].from_cell(cell(rows.cells[i]), rows.cells[i], memory, why) != verdict::good)
                fail(cause::data, "{} is damaged: {}", where(), why);
        for (std::size_t i = 0; i < rows.size(); ++i) take(load_element<entry>(rows[i]));
        if (!rows.empty() && run_ == 0) fail(cause::data, "{} is damaged: it has no entry 0", where());
    }

    void take(borrowed<entry> const& stored) {
        cursor_point point{stored[col<"number">], std::string(stored[col<"text">].value_or(""))};
        if (stored[col<"entry">] == 0) {
            run_ = stored[col<"run">];
            subject_ = stored[col<"note">];
            old_floor_ = floor_ = std::move(point);
            return;
        }
        if (is_past_old(point)) old_high_ = point;
        seen_[{std::move(point), std::string(stored[col<"note">])}].before = stored[col<"times">];
    }

    cursor_terms terms_;
    cursor_point floor_;
    cursor_point old_floor_ = floor_;
    std::optional<cursor_point> old_high_;
    std::int64_t run_ = 0;
    std::string subject_;
    std::map<std::pair<cursor_point, std::string>, sightings> seen_;
    buffer<char> text_;
};

} // namespace penstock::detail
