#pragma once

#include "connectors/sql/databases.hpp"

#include <penstock/compress.hpp>
#include <penstock/json.hpp>
#include <penstock/stages/write_partitioned.hpp>
#include <penstock/xlsx.hpp>

#include <algorithm>
#include <functional>

namespace test::faults {

inline constexpr int edition_size = 600;
inline ps::run_options const in_small_steps{.morsel_size = 1000, .threads = 3};

/// Editions of one table have no row in common, and only some of their names.
inline ps::pipeline<item> edition(int number, int size = edition_size) {
    std::mt19937_64 random(static_cast<unsigned>(number));
    string lines;
    for (int i = 0; i < size; ++i) lines += fmt::format("{},k{}\n", random() >> 20, number + i % 3);
    return items(lines);
}

/// The rows, with a call of `action` half-way.
inline ps::pipeline<item> half_way(ps::pipeline<item> const& rows, std::function<void()> const& action,
                                   int size = edition_size) {
    return rows | ps::filter([action, size, seen = std::make_shared<int>()](item const&) {
               if (++*seen == size / 2) action();
               return true;
           });
}

inline string sorted_lines(ps::pipeline<item> const& rows) {
    std::istringstream text(to_csv(rows));
    std::multiset<string> lines;
    for (string line; std::getline(text, line);) lines.insert(line);
    return fmt::format("{}", fmt::join(lines, "\n"));
}

/// An output that holds edition 1. Its kind is a file's extension, "partitioned" or a database product.
class target {
public:
    explicit target(string kind) : kind_(std::move(kind)) {
        if (kind_ == "sqlite" || kind_ == "postgres" || kind_ == "mariadb") database_.emplace(kind_);
        replace_by(edition(1)).run();
    }

    folder const& files() const { return database_ ? database_->files : files_; }
    string path() const { return files() / (kind_ == "partitioned" ? "name=k2.csv" : "out." + kind_); }

    ps::task replace_by(ps::pipeline<item> const& rows) const {
        if (kind_ == "partitioned") return rows | ps::write_partitioned(ps::by<"name">, files_ / "{}.csv", ps::csv());
        if (database_) return rows | ps::write(ps::any_sink(database_->db.table("t", ps::replace)));
        if (kind_ == "json") return rows | ps::write(ps::any_sink(ps::json(path())));
        if (kind_ == "xlsx") return rows | ps::write(ps::any_sink(ps::xlsx(path())));
        return rows | ps::write(ps::any_sink(ps::csv(path())));
    }

    ps::pipeline<item> rows() const {
        if (database_) return ps::extract<item>(database_->db.table("t"));
        if (kind_ == "json") return ps::extract<item>(ps::json(path()));
        if (kind_ == "xlsx") return ps::extract<item>(ps::xlsx(path()));
        return ps::extract<item>(
            ps::csv(kind_ == "partitioned" ? files_ / "name=*.csv" : path(), {.require_last_line_end = true}));
    }

    /// The number of the edition that it holds, whole and alone; or else 0.
    int holds() const {
        static vector<string> const editions{sorted_lines(edition(1)), sorted_lines(edition(2)),
                                             sorted_lines(edition(3))};
        return static_cast<int>(std::ranges::find(editions, sorted_lines(rows())) - editions.begin() + 1) % 4;
    }

private:
    string kind_;
    folder files_;
    optional<fresh> database_;
};

inline vector<string> const file_kinds{"csv", "json", "xlsx", "csv.gz", "csv.zst", "partitioned"};

inline vector<string> file_kinds_and(vector<string> others) {
    others.insert(others.begin(), file_kinds.begin(), file_kinds.end());
    return others;
}

inline vector<string> const all_kinds = file_kinds_and({"sqlite", "postgres"});

} // namespace test::faults
