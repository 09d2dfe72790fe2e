#pragma once

#include <penstock/connectors/sql/odbc/statement.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// The result of a statement that has run. Values are asked for one by one, since a bound buffer would cut those
/// that are longer than the driver has said.
class odbc_rows final : public sql_rows {
public:
    odbc_rows(std::unique_ptr<odbc_statement> statement, bool is_sqlite)
        : statement_(std::move(statement)), handle_(statement_->handle()), is_sqlite_(is_sqlite) {
        SQLSMALLINT count = 0;
        handle_.check(SQLNumResultCols(handle_.get(), &count));
        for (SQLSMALLINT i = 1; i <= count; ++i) fields_.push_back(describe(static_cast<SQLUSMALLINT>(i)));
    }

    std::vector<sql_field> const& fields() const { return fields_; }

    std::size_t fetch(sql_chunk& into, arena& memory, std::size_t most, std::size_t size) override {
        quiet_pipes const guard;
        odbc_canceller const watch = statement_->cancellable();
        into.rows.reset(fields_.size());
        for (std::size_t taken = 0; !ended_ && taken < size && into.rows.size() < most;) {
            ended_ = !handle_.check(SQLFetch(handle_.get()));
            if (ended_) break;
            cell* const cells = into.rows.add();
            for (std::size_t i = 0; i < fields_.size(); ++i) {
                cells[i] = read(static_cast<SQLUSMALLINT>(i + 1), fields_[i].type, memory);
                taken += sizeof(cell) + cells[i].size;
            }
        }
        return into.rows.size();
    }

private:
    std::string attribute(SQLUSMALLINT at, SQLUSMALLINT which) const {
        char text[1024]{};
        SQLSMALLINT size = 0;
        handle_.check(SQLColAttribute(handle_.get(), at, which, text, sizeof text, &size, nullptr));
        return text;
    }

    sql_field describe(SQLUSMALLINT at) const {
        SQLCHAR name[1024]{};
        SQLSMALLINT name_size = 0;
        SQLSMALLINT type = 0;
        SQLSMALLINT digits = 0;
        SQLSMALLINT nullable = 0;
        SQLULEN size = 0;
        handle_.check(
            SQLDescribeCol(handle_.get(), at, name, sizeof name, &name_size, &type, &size, &digits, &nullable));
        sql_field made{{.name = reinterpret_cast<char const*>(name), .type = kind_of_type(type), .nullable = true}};
        if (is_sqlite_) return {sqlite_column(made.type.name, attribute(at, SQL_DESC_TYPE_NAME))};
        if (made.type.type == kind::decimal) return exact_field(made.type.name, static_cast<int>(size), digits);
        if (made.type.type == kind::timestamp) made.second_digits = digits;
        if (type == SQL_REAL) made.type.bits = 32;
        SQLLEN is_unsigned = 0;
        if (type == SQL_BIGINT)
            handle_.check(SQLColAttribute(handle_.get(), at, SQL_DESC_UNSIGNED, nullptr, 0, nullptr, &is_unsigned));
        if (is_unsigned != 0) made.type.type = kind::natural, made.type.is_signed = false;
        return made;
    }

    static kind kind_of_type(SQLSMALLINT type) {
        switch (type) {
        case SQL_BIT: return kind::boolean;
        case SQL_TINYINT:
        case SQL_SMALLINT:
        case SQL_INTEGER:
        case SQL_BIGINT: return kind::integer;
        case SQL_REAL:
        case SQL_FLOAT:
        case SQL_DOUBLE: return kind::real;
        case SQL_DECIMAL:
        case SQL_NUMERIC: return kind::decimal;
        case SQL_TYPE_DATE: return kind::date;
        case SQL_TYPE_TIMESTAMP: return kind::timestamp;
        case SQL_BINARY:
        case SQL_VARBINARY:
        case SQL_LONGVARBINARY: return kind::bytes;
        default: return kind::text;
        }
    }

    cell read(SQLUSMALLINT at, column const& type, arena& memory) {
        // SQLite's columns may hold anything, which a driver would turn into some number.
        if (!is_sqlite_ && type.type == kind::real)
            return type.bits == 32 ? read_real<float>(at, SQL_C_FLOAT, 32) : read_real<double>(at, SQL_C_DOUBLE, 0);
        if (!read_whole(at, type.type == kind::bytes)) return {};
        std::string_view const text = memory.copy(bytes_.text());
        if (type.type == kind::bytes) return cell::of_text(text, kind::bytes);
        return type.type == kind::decimal && !is_sqlite_ ? exact_cell(text) : cell::of_text(text);
    }

    template <class Real>
    cell read_real(SQLUSMALLINT at, SQLSMALLINT as, std::uint32_t bits) const {
        Real value = 0;
        SQLLEN size = 0;
        handle_.check(SQLGetData(handle_.get(), at, as, &value, sizeof value, &size));
        return size == SQL_NULL_DATA ? cell() : cell::of_real(value, bits);
    }

    /// Reads a value into `bytes_`, piece by piece. False for null.
    bool read_whole(SQLUSMALLINT at, bool is_binary) {
        bytes_.clear();
        SQLLEN const terminator = is_binary ? 0 : 1;
        for (SQLLEN room = 512;;) {
            SQLLEN left = 0;
            char* const out = bytes_.room(static_cast<std::size_t>(room + terminator));
            if (!handle_.check(SQLGetData(handle_.get(), at, is_binary ? SQL_C_BINARY : SQL_C_CHAR, out,
                                          room + terminator, &left)))
                return true;
            if (left == SQL_NULL_DATA) return false;
            bool const is_last = left != SQL_NO_TOTAL && left <= room;
            bytes_.end_at(out + (is_last ? left : room));
            if (is_last) return true;
            room = left == SQL_NO_TOTAL ? 2 * room : left - room;
        }
    }

    std::unique_ptr<odbc_statement> statement_;
    odbc_handle const& handle_;
    bool is_sqlite_;
    std::vector<sql_field> fields_;
    buffer<char> bytes_;
    bool ended_ = false;
};

} // namespace penstock::detail
