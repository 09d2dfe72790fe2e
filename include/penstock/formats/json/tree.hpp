#pragma once

#include <penstock/formats/json/checker.hpp>
#include <penstock/formats/json/span.hpp>

#include <string_view>

// For small messages and settings, whose values are looked at more than once. Records of data are read as spans.
namespace penstock::detail {

/// One value of a parsed object. Its items or members follow it in memory.
struct json_value : json_span {
    std::string_view text; ///< Of a string.
    std::size_t extent;    ///< This value and all that it holds.

    template <class Visit>
    void for_each(Visit visit) const {
        for (json_value const* child = this + 1; child != this + extent; child += child->extent) visit(*child);
    }
};

class json_tree {
public:
    /// The value of padded text that starts with a brace, good until the next call; null if it is refused.
    json_value const* parse(std::string_view text, std::size_t max_depth) {
        if (!checker_.accepts(text, max_depth)) return nullptr;
        values_.clear();
        memory_.clear();
        add({{}, text});
        return values_.data();
    }

private:
    void add(json_span const& value) {
        std::size_t const at = values_.size();
        values_.push_back({value, value.is_string() ? value.to_cell(memory_).text() : "", 0});
        value.for_each(memory_, [this](json_span const& child) { add(child); });
        values_[at].extent = values_.size() - at;
    }

    json_checker checker_;
    arena memory_;
    buffer<json_value> values_;
};

} // namespace penstock::detail
