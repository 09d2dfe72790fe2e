#pragma once

#include <penstock/value/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

namespace penstock {

/// How often one rule failed on one column.
struct rule_count {
    std::string rule;
    std::string column;
    bool is_warning = false;
    std::uint64_t count = 0;

    friend bool operator==(rule_count const&, rule_count const&) = default;
};

/// The rows of one stage. They reconcile: `in + added() == out + bad + dropped()`.
struct stage_count {
    std::string name;
    std::uint64_t in = 0;
    std::uint64_t out = 0;
    std::uint64_t bad = 0;
    std::vector<rule_count> rules{}; ///< In the order in which they first failed.

    /// Rows that the stage filtered out or merged into others.
    std::uint64_t dropped() const { return in > out + bad ? in - out - bad : 0; }
    std::uint64_t added() const { return out + bad > in ? out + bad - in : 0; }

    friend bool operator==(stage_count const&, stage_count const&) = default;
};

/// What a run did. It prints as a table.
struct summary {
    std::uint64_t read = 0;     ///< Records of all sources, bad ones included.
    std::uint64_t written = 0;  ///< Rows that sinks took, or that the range face gave.
    std::uint64_t bad = 0;      ///< Rows that were diverted or discarded.
    std::uint64_t warnings = 0; ///< Failures of rules under `warn`.
    std::uint64_t skipped = 0;  ///< Blank rows, titles and footers, which are not counted as read.
    std::vector<stage_count> stages;

    friend bool operator==(summary const&, summary const&) = default;
};

template <class = void>
std::string to_text(summary const& done);

inline std::ostream& operator<<(std::ostream& out, summary const& done) { return out << to_text(done); }

} // namespace penstock

template <>
struct fmt::formatter<penstock::summary> {
    static constexpr auto parse(format_parse_context& context) { return context.begin(); }

    static auto format(penstock::summary const& done, format_context& context) {
        std::string const text = penstock::to_text(done);
        return std::copy(text.begin(), text.end(), context.out());
    }
};
