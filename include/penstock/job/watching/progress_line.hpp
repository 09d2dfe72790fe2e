#pragma once

#include <penstock/engine/monitor.hpp>
#include <penstock/job/watching/figures.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace penstock::detail {

/// Turns a series of looks at a run into the text of a progress bar. Rates are those of the last few seconds.
class progress_line {
public:
    /// ASCII, of at most `width` characters. `seconds` is the time since the start.
    std::string next(run_state const& run, double seconds, std::size_t width) {
        look const now{seconds, static_cast<double>(run.counts.read), run.share_read.value_or(0)};
        // The share falls when a run names more files, and its earlier values then say nothing of the rest.
        if (now.share < looks_.back().share) looks_.clear();
        looks_.push_back(now);
        while (looks_.size() > 2 && seconds - looks_[1].seconds >= window_seconds) looks_.pop_front();
        look const& then = looks_.front();
        double const span = now.seconds - then.seconds;

        // The most telling come first, since the last go when there is no room.
        std::vector<std::string> parts;
        if (run.share_read) parts.push_back(fmt::format("{:3.0f}%", std::floor(now.share * 100)));
        if (now.share >= 1) parts.emplace_back("finishing");
        else if (now.share > then.share)
            parts.push_back(clock_text(std::ceil(span * (1 - now.share) / (now.share - then.share))) + " left");
        if (now.rows > then.rows && span > 0) parts.push_back(rounded((now.rows - then.rows) / span) + " rows/s");
        parts.push_back(rounded(now.rows) + " read");
        if (run.counts.bad > 0) parts.push_back(rounded(static_cast<double>(run.counts.bad)) + " bad");
        if (run.counts.written > 0) parts.push_back(rounded(static_cast<double>(run.counts.written)) + " written");
        parts.push_back(clock_text(seconds) + " so far");

        std::string line = run.share_read && width >= 30 ? bar(now.share, std::min<std::size_t>(width / 4, 30)) : "";
        for (std::string const& part : parts) {
            if (line.size() + part.size() + (line.empty() ? 0 : 2) > width) break;
            add_to_list(line, part, "  ");
        }
        return line;
    }

private:
    static constexpr double window_seconds = 5;

    struct look {
        double seconds = 0, rows = 0, share = 0;
    };

    static std::string bar(double share, std::size_t size) {
        std::string cells(static_cast<std::size_t>(share * static_cast<double>(size)), '#');
        cells.resize(size, '.');
        return fmt::format("[{}]", cells);
    }

    std::deque<look> looks_{look{}};
};

} // namespace penstock::detail
