#pragma once

#include <penstock/formats/declared_columns.hpp>
#include <penstock/formats/names.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

// Finds declared columns among the names that an input has.
namespace penstock::detail {

/// How many rows at the top of an input may be titles and notes.
inline constexpr std::size_t header_search_rows = 100;

/// How many records at the top of an input settle its decimal marks and order of dates.
inline constexpr std::size_t evidence_rows = 1000;

/// Where each declared column stands in a header. A name matches exactly, or failing that without regard to
/// case and to spaces around it.
class header_match {
public:
    header_match(declared_columns const& columns, std::vector<std::string> header)
        : header_(std::move(header)), positions_(columns.size(), nowhere), taken_(header_.size()) {
        for (bool const exact : {true, false}) {
            if (!exact && found_ == columns.size()) break;
            std::multimap<std::string, std::size_t> free;
            for (std::size_t at = 0; at < header_.size(); ++at)
                if (!taken_[at]) free.emplace(exact ? header_[at] : loose_name(header_[at]), at);
            for (std::size_t i = 0; i < columns.size(); ++i) {
                if (!columns.is_read(i) || positions_[i] != nowhere) continue;
                auto const [first, end] = free.equal_range(exact ? columns.name(i) : loose_name(columns.name(i)));
                if (first == end || taken_[first->second]) continue;
                if (std::next(first) != end && repeated_.empty()) repeated_ = columns.name(i);
                taken_[positions_[i] = first->second] = true;
                ++found_;
            }
        }
        for (std::size_t i = 0; i < columns.size(); ++i)
            if (columns.is_read(i) && positions_[i] == nowhere && !columns[i].may_be_absent())
                missing_.push_back(columns.name(i));
    }

    std::vector<std::string> const& header() const { return header_; }
    /// For each declared column its position in the header, or `nowhere`.
    std::vector<std::size_t> const& positions() const { return positions_; }
    std::size_t found() const { return found_; }
    bool is_whole() const { return missing_.empty() && found_ > 0; }

    /// Throws unless each column that must be there is, once. `where` starts the message.
    void require_whole(std::string_view where) const {
        if (!repeated_.empty()) fail(cause::data, "{}: there is more than one column {}", where, excerpt(repeated_));
        if (is_whole()) return;
        std::string wanted;
        for (std::string const& name : std::span(missing_).first(std::min(missing_.size(), most_listed))) {
            std::string_view const near = header_.empty() ? "" : std::string_view(header_[nearest(name, header_)]);
            bool const is_close = !near.empty() && edit_distance(name, near) <= name.size() / 2;
            add_to_list(wanted, excerpt(name) + (is_close ? fmt::format(" (did you mean {}?)", excerpt(near)) : ""));
        }
        if (missing_.size() > most_listed) wanted += ", ...";
        std::string names;
        for (std::string const& name : std::span(header_).first(std::min(header_.size(), most_listed)))
            add_to_list(names, excerpt(name));
        fail(cause::data, "{}: there is no column {}; found {}{}", where, wanted.empty() ? "of those declared" : wanted,
             names.empty() ? "none" : names, header_.size() > most_listed ? ", ..." : "");
    }

    /// Throws if the header has a name that is not declared, as a later input under `untyped` may.
    void require_no_more(std::string_view where) const {
        for (std::size_t at = 0; at < header_.size(); ++at)
            if (!taken_[at])
                fail(cause::data, "{}: the column {} is not in the first input, which set the columns", where,
                     excerpt(header_[at]));
    }

private:
    static constexpr std::size_t most_listed = 50;

    std::vector<std::string> header_;
    std::vector<std::size_t> positions_;
    std::vector<bool> taken_;
    std::size_t found_ = 0;
    std::vector<std::string> missing_;
    std::string repeated_;
};

/// Names for untyped columns: an empty one becomes "column 3", and a repeated one "name 2".
inline std::vector<std::string> distinct_names(std::vector<std::string> names) {
    std::set<std::string> const given(names.begin(), names.end());
    std::map<std::string, std::size_t> uses;
    for (std::size_t i = 0; i < names.size(); ++i) {
        std::string const base = names[i].empty() ? fmt::format("column {}", i + 1) : names[i];
        bool const is_own = !names[i].empty();
        names[i] = base;
        while (uses[names[i]]++ > 0 || ((!is_own || names[i] != base) && given.contains(names[i])))
            names[i] =
                fmt::format("{} {}", base, std::max<std::size_t>(2, names[i] == base ? uses[base] : ++uses[base]));
    }
    return names;
}

/// The labels of an untyped source: nullable columns of kind `type`, then any for provenance.
inline std::shared_ptr<column_labels> untyped_labels(std::span<std::string const> names, kind type,
                                                     provenance_columns const& provenance) {
    auto labels = std::make_shared<column_labels>();
    for (std::string const& name : names) labels->push_back({.name = name, .type = type, .nullable = true});
    for (column const& added : {column{provenance.file, kind::text}, column{provenance.line, kind::integer}}) {
        if (added.name.empty()) continue;
        if (position_of(*labels, added.name) != nowhere)
            fail(cause::data, "the input already has a column {}", excerpt(added.name));
        labels->push_back(added);
    }
    return labels;
}

} // namespace penstock::detail
