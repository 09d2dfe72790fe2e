#pragma once

#include <penstock/formats/json/options.hpp>
#include <penstock/formats/json/syntax.hpp>
#include <penstock/value/read_json.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// Reads all of a document but its records, in pieces of any size, and finds where they start.
class json_envelope {
public:
    explicit json_envelope(json_options const& options) : path_(options.records), syntax_(options.max_depth) {}

    /// Takes text up to a problem or the first record, and returns the size of what it took.
    std::size_t feed(std::string_view text) {
        for (std::size_t at = 0; at < text.size(); ++at) {
            char const c = text[at];
            if (!is_space(c)) {
                is_blank_ = false;
                if (std::exchange(opened_array_, false) && c != ']') return at;
                if (syntax_.expects_value() && syntax_.depth() == matched_.size() && !start_value(c)) return at;
                if (syntax_.is_complete() && (c == '{' || c == '[')) {
                    problem_ = "more follows the end of the document; for one record on each line, use ps::jsonl";
                    return at;
                }
            }
            if (!syntax_.take(c)) {
                problem_ = syntax_.problem();
                return at;
            }
            if (syntax_.depth() < matched_.size()) matched_.pop_back();
        }
        return text.size();
    }

    /// Goes on after the last record.
    void skip_records() { syntax_.skip_value(); }

    /// Says that the input has ended.
    void finish() {
        if (is_blank_) problem_ = "the input is empty; a document without records is []";
        else if (!syntax_.is_complete()) problem_ = cut_off;
        else if (!is_found_)
            problem_ = fmt::format("there is nothing at the .records path {}; found {}", excerpt(path_),
                                   others_.empty() ? "no keys" : others_);
    }

    /// Whether the path leads to one object, and not to an array.
    bool is_single() const { return is_single_; }
    std::string const& problem() const { return problem_; }

    static constexpr std::string_view cut_off = "the document is cut off: the input ends before it does";

private:
    /// Looks at a value whose parents are all on the path. False to stop before it.
    bool start_value(char c) {
        std::string name;
        if (!matched_.empty()) {
            arena memory;
            cell key;
            if (!json_walker(syntax_.key(), memory).value(key)) return true;
            name = path_.substr(0, matched_.back()).append(key.text());
        }
        if (name != path_) {
            if (!matched_.empty() && others_.size() < 500) add_to_list(others_, excerpt(name));
            if (c == '{' && matched_.empty()) matched_.push_back(0);
            else if (c == '{' && path_.starts_with(name + '.')) matched_.push_back(name.size() + 1);
            return true;
        }
        if (std::exchange(is_found_, true))
            problem_ = fmt::format("the .records path {} is in the document twice", excerpt(path_));
        else if (c != '[' && c != '{' && !syntax_.take(c)) problem_ = syntax_.problem();
        else if (c != '[' && c != '{')
            problem_ = (path_.empty() ? "the document" : excerpt(path_)) + " is neither an array nor an object";
        is_single_ = c == '{';
        opened_array_ = c == '[';
        return opened_array_ && problem_.empty();
    }

    std::string path_;
    json_syntax syntax_;
    std::vector<std::size_t> matched_; ///< For each open object on the path, how much of the path leads into it.
    std::string others_;
    std::string problem_;
    bool is_blank_ = true;
    bool is_found_ = false;
    bool is_single_ = false;
    bool opened_array_ = false;
};

} // namespace penstock::detail
