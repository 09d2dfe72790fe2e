#pragma once

#include <penstock/connectors/sql/session.hpp>
#include <penstock/engine/reader.hpp>
#include <penstock/formats/header.hpp>
#include <penstock/value/utf8_check.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// Gives a parameter's value for one run.
using sql_parameter = std::function<cell(arena&)>;

/// A table, or else a query.
struct sql_selection {
    std::optional<table_name> table{};
    std::string query{};
    std::vector<sql_parameter> parameters{};
};

/// A table or query as a source, during one run. Rows are fetched in turn, and converted on all threads.
class sql_reader final : public reader {
public:
    sql_reader(std::shared_ptr<sql_address const> const& address, sql_selection const& what, sql_options const& options,
               std::string const& name, read_context const& run)
        : morsel_size_(run.morsel_size) {
        sql_session::of(address, run.outputs)->add_reader([weak = std::weak_ptr(link_)] {
            if (auto const link = weak.lock()) link->close();
        });
        std::vector<cell> parameters;
        parameters.reserve(what.parameters.size());
        for (sql_parameter const& each : what.parameters) parameters.push_back(each(parameter_text_));
        sql_connection& connection = *(link_->connection = address->connect(sql_access::read, run.stop));
        fields_ = what.table ? connection.fields_of(*what.table) : connection.describe(what.query, parameters);
        if (fields_.empty()) fail(cause::usage, "{}: the statement gives no columns", name);
        match_columns(options, name, run);
        link_->rows =
            connection.open(what.table ? narrowed_query(connection.dialect(), *what.table) : what.query, parameters);
    }

    bool claim(morsel& piece) override {
        piece.labels = labels_;
        auto& chunk = piece.local<sql_chunk>(this);
        if (piece.number > 0) return link_->rows->fetch(chunk, piece.memory, nowhere, morsel_size_) > 0;
        // The first morsel is the same under any options, since it settles how text is read.
        if (link_->rows->fetch(chunk, piece.memory, evidence_rows, evidence_bytes) == 0) return false;
        link_->rows->unpack(chunk, piece.memory);
        observe(chunk.rows);
        return true;
    }

    void decode(morsel& piece) override {
        auto& chunk = piece.local<sql_chunk>(this);
        if (piece.number > 0) link_->rows->unpack(chunk, piece.memory);
        piece.rows.reset(columns_.size(), chunk.rows.size());
        std::string why;
        for (std::uint32_t row = 0; row < chunk.rows.size(); ++row) {
            for (std::size_t i = 0; i < columns_.size(); ++i) {
                cell const value =
                    positions_[i] == nowhere ? cell::of(kind::absent, 0) : chunk.rows[row][positions_[i]];
                verdict const found = convert(columns_[i], value, piece.rows[row][i], piece.memory, why);
                if (found == verdict::good) [[likely]]
                    continue;
                std::string const text = text_of(value);
                if (found == verdict::contradiction) columns_.report(piece, row, i, found, text, why);
                else
                    piece.reject_record(row, {columns_.name(i), "type", text, why},
                                        piece.wants_row_text() ? text_of_row(chunk.rows[row], fetched_) : "");
            }
        }
    }

private:
    static constexpr std::size_t evidence_bytes = 4 << 20;

    /// The session closes it before it writes, in case the run has stopped reading early.
    struct link {
        std::unique_ptr<sql_connection> connection;
        std::unique_ptr<sql_rows> rows;

        void close() {
            rows.reset();
            connection.reset();
        }
    };

    void match_columns(sql_options const& options, std::string const& name, read_context const& run) {
        std::vector<std::string> names = names_of(fields_);
        if (run.is_untyped()) {
            names = distinct_names(std::move(names));
            auto const labels = std::make_shared<column_labels>();
            for (sql_field const& each : fields_) {
                column& made = labels->emplace_back(each.is_wide ? column{.nullable = true} : each.type);
                made.name = names[labels->size() - 1];
            }
            labels_ = labels;
        }
        columns_ = declared_columns(labels_ ? *labels_ : run.columns, conversion_options::from(options));
        header_match const match(columns_, std::move(names));
        match.require_whole(name);
        positions_ = match.positions();
        for (sql_field const& each : fields_) fetched_.push_back(each.type);
    }

    /// The query for just those columns of `table` that are declared.
    std::string narrowed_query(sql_dialect const& dialect, table_name const& table) {
        fetched_.clear();
        for (std::size_t& at : positions_) {
            if (at == nowhere) continue;
            fetched_.push_back(fields_[at].type);
            at = fetched_.size() - 1;
        }
        return fmt::format("SELECT {} FROM {}", dialect.names(fetched_), dialect.qualified(table));
    }

    void observe(batch const& rows) {
        for (std::size_t i = 0; i < columns_.size(); ++i)
            for (std::size_t row = 0; positions_[i] != nowhere && row < rows.size() && columns_[i].wants_evidence();
                 ++row)
                if (cell const& value = rows[row][positions_[i]]; value.type == kind::text)
                    columns_[i].observe(value.text());
    }

    /// A database's text and bytes are the same characters, with no base64 between them.
    static verdict convert(converter const& to, cell value, cell& out, arena& memory, std::string& why) {
        if (value.has_characters()) {
            if (to.type().type != kind::any) value.type = to.type().type == kind::bytes ? kind::bytes : kind::text;
            if (value.type == kind::text && find_invalid_utf8(value.text()) != nowhere) [[unlikely]] {
                why = "the text is not UTF-8; binary data belongs in ps::bytes";
                return verdict::bad;
            }
        }
        return to.from_cell(value, out, memory, why);
    }

    std::size_t morsel_size_;
    arena parameter_text_;
    std::shared_ptr<link> link_ = std::make_shared<link>();
    std::vector<sql_field> fields_;
    schema fetched_;
    std::shared_ptr<column_labels const> labels_;
    declared_columns columns_;
    std::vector<std::size_t> positions_;
};

} // namespace penstock::detail
