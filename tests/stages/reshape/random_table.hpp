#pragma once

#include "support/test.hpp"

#include <penstock/sqlite.hpp>

namespace test::random_tables {

using entry = row<field<"id", optional<int64_t>>, field<"k", optional<string>>, field<"v", optional<int64_t>>>;

/// Rows with rising ids, skewed keys, nulls and duplicates. Every tenth seed gives none.
inline vector<entry> random_table(unsigned seed) {
    std::mt19937 random(seed);
    vector<entry> rows;
    for (int64_t id = 0; id < seed % 10 * 15; ++id) {
        if (random() % 8 == 0) continue;
        auto const key = random() % 6 * (random() % 3);
        auto const value = static_cast<int64_t>(random() % 6);
        rows.emplace_back(id, key == 1 ? optional<string>() : string(key * key * 3, 'k'),
                          value == 0 ? optional<int64_t>() : value - 3);
    }
    return rows;
}

inline void store(vector<entry> const& rows, ps::database const& into, string const& table) {
    (rows | ps::write(into.table(table, ps::replace, {.allow_empty = true}))).run();
}

/// Checks that `rows` are what SQLite answers, under every schedule.
template <class Row, class Pending>
void check_against(ps::pipeline<Row, Pending> const& rows, ps::database const& sqlite, string const& query) {
    string const expected = to_csv(ps::extract<Row>(sqlite.query(query)));
    for (auto const& options : schedules()) CHECK(to_csv(rows, options) == expected);
}

} // namespace test::random_tables
