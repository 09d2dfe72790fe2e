#pragma once

#include "catch.hpp"

#include <penstock/penstock.hpp>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace test {

namespace ps = penstock;
using ps::col;
using ps::field;
using ps::row;
using std::int64_t;
using std::optional;
using std::string;
using std::vector;

/// A temporary folder that goes with the object.
class folder {
public:
    folder() : path_(std::filesystem::temp_directory_path() / "penstock-test-XXXXXX") {
        REQUIRE(::mkdtemp(path_.data()) != nullptr);
    }
    folder(folder const&) = delete;
    folder& operator=(folder const&) = delete;
    ~folder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    string operator/(string const& name) const { return path_ + '/' + name; }

    /// Writes a file, and returns its path.
    string put(string const& name, string const& bytes) const {
        std::ofstream(*this / name, std::ios::binary) << bytes;
        return *this / name;
    }

    /// The names of its files, sorted and separated by spaces.
    string listing() const {
        std::set<string> names;
        for (auto const& entry : std::filesystem::directory_iterator(path_)) names.insert(entry.path().filename());
        return fmt::format("{}", fmt::join(names, " "));
    }

private:
    string path_;
};

inline string contents(string const& path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

/// A public test file. Tests that call this carry the tag [corpus].
inline string corpus(string const& name) {
    char const* const root = std::getenv("PENSTOCK_CORPUS");
    return string(root != nullptr ? root : "") + '/' + name;
}

/// The pipeline that reads `text` as the file "in.csv".
template <class Row>
ps::pipeline<Row> from_csv(string text, ps::csv_options options = {}) {
    return ps::extract<Row>(ps::csv(ps::from_memory(std::move(text), "in.csv"), std::move(options)));
}

/// What a pipeline or range writes as CSV.
template <class Rows>
string to_csv(Rows const& rows, ps::run_options const& options = {}, ps::csv_options const& format = {}) {
    string text;
    (rows | ps::write(ps::csv(ps::to_memory(text), format))).run(options);
    return text;
}

/// The message of the `ps::error` that `action` throws.
template <class Action>
string error_of(Action const& action) {
    try {
        static_cast<void>(action());
    } catch (ps::error const& problem) {
        return problem.what();
    }
    return "no error";
}

/// One thread and several, with morsels from one byte up.
inline vector<ps::run_options> schedules(ps::bad_row_policy const& bad_rows = {}) {
    return {{bad_rows, 0, 0, 1}, {bad_rows, 0, 1, 1}, {bad_rows, 0, 1, 3}, {bad_rows, 0, 7, 4}, {bad_rows, 0, 200, 2}};
}

} // namespace test
