#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace penstock::detail {

/// What became of the records of a stream, or of one of its files.
struct record_tally {
    std::uint64_t records = 0;
    std::uint64_t bad_records = 0;
    std::uint64_t rows_at_end = 0;
    std::string first_failure{};

    bool is_all_bad(std::uint64_t least) const {
        return records >= least && bad_records == records && rows_at_end == 0;
    }
};

/// The running totals of one stream, from which its rows get their numbers.
struct stream_tally : record_tally {
    std::size_t first_stage;
    bool has_separate_inputs;
    /// The latest file, or else the first whose every row was bad.
    std::string file_name;
    record_tally file;
    bool is_in_file = true;

    explicit stream_tally(std::size_t stage, bool separate_inputs = false)
        : first_stage(stage), has_separate_inputs(separate_inputs) {}

    /// A file of one record is only a bad row, since some sources have a file for each.
    bool has_bad_file() const { return has_separate_inputs && file.is_all_bad(2); }

    void enter(std::string_view name) {
        if (name == file_name) return;
        is_in_file = !has_bad_file();
        if (!is_in_file) return;
        file_name = name;
        file = {};
    }

    template <class Count>
    void book(Count count) {
        count(static_cast<record_tally&>(*this));
        if (is_in_file) count(file);
    }
};

} // namespace penstock::detail
