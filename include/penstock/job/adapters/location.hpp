#pragma once

#include <penstock/job/unknown.hpp>
#include <penstock/schema/columns.hpp>
#include <penstock/value/conversion_options.hpp>
#include <penstock/value/converter.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace penstock::detail {

/// A value that a person has typed, converted as a cell of a source would be. `subject` starts the error.
template <class T>
T typed_value(std::string_view text, std::string_view subject) {
    arena memory;
    cell converted;
    std::string why;
    converter reading(codec<T>::describe());
    reading.observe(text);
    if (reading.from_text(memory.copy(text), false, converted, memory, why) != verdict::good)
        fail(cause::usage, "{}: {}", subject, why);
    return codec<T>::own(codec<T>::load(converted));
}

inline std::vector<std::string> split_at_commas(std::string_view text) {
    std::vector<std::string> parts;
    for (std::size_t at = 0, comma = 0; comma != nowhere; at = comma + 1) {
        comma = text.find(',', at);
        parts.emplace_back(trimmed(text.substr(at, comma - at)));
    }
    return parts;
}

/// "ADDRESS#name=value&name=value". An adapter takes the options that it knows, and the rest are an error.
class location_text {
public:
    explicit location_text(std::string_view text) : address_(text.substr(0, find_option(text, '#'))) {
        for (text.remove_prefix(address_.size()); !text.empty();) {
            std::string const name(text.substr(1, text.find('=') - 1));
            text.remove_prefix(name.size() + 2);
            // These are written in languages of their own, which have a use for every character.
            bool const takes_all = name == "query" || name == "pattern";
            std::string_view const value = takes_all ? text : text.substr(0, find_option(text, '&'));
            if (!options_.emplace(name, value).second) fail(cause::usage, "the option {} is given twice", name);
            text.remove_prefix(value.size());
        }
    }

    std::string const& address() const { return address_; }
    void set(std::string const& name, std::string const& value) { options_[name] = value; }
    /// Values for the options that are not given, and that an adapter need not know.
    void fall_back_on(std::map<std::string, std::string> defaults) { defaults_ = std::move(defaults); }

    std::optional<std::string> take(std::string const& name) {
        known_.push_back(name);
        auto found = options_.extract(name);
        if (!found) found = defaults_.extract(name);
        return found ? std::optional(found.mapped()) : std::nullopt;
    }

    /// Changes `target` if the option is given.
    template <class T>
    void take(std::string const& name, T& target) {
        std::optional<std::string> const text = take(name);
        if (!text) return;
        if constexpr (std::is_same_v<T, char>) target = character(name, *text);
        else if constexpr (std::is_same_v<T, std::vector<std::string>>) target = split_at_commas(*text);
        else if constexpr (std::is_same_v<T, date_order>)
            target = static_cast<T>(choice_among(name, *text, {"infer", "day_first", "month_first"}));
        else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::optional<bool>>)
            target = typed_value<T>(*text, "the option " + name);
        else target = *text;
    }

    /// Throws for an option that nobody has taken.
    void finish() {
        if (options_.empty()) return;
        std::ranges::sort(known_);
        // What follows a # in a password looks like an option, so in a URL only a likely slip is shown.
        std::string const& name = options_.begin()->first;
        bool const is_safe = !may_hold_secret(address_) || edit_distance(name, known_[nearest(name, known_)]) <= 2;
        refuse_unknown("option after #", is_safe ? name : "", known_);
    }

private:
    /// Where `mark` stands before "name=", so that a # or & elsewhere needs no escape.
    static std::size_t find_option(std::string_view text, char mark) {
        for (std::size_t at = text.find(mark); at != nowhere; at = text.find(mark, at + 1)) {
            std::size_t end = at + 1;
            while (end < text.size() && (is_letter(text[end]) || text[end] == '_' || text[end] == '-')) ++end;
            if (end > at + 1 && end < text.size() && text[end] == '=') return at;
        }
        return nowhere;
    }

    static char character(std::string const& name, std::string const& text) {
        if (text == "tab" || text == "\\t") return '\t';
        if (text.size() > 1) fail(cause::usage, "the option {} is one character or tab, not {}", name, excerpt(text));
        return text.empty() ? '\0' : text[0];
    }

    std::string address_;
    std::map<std::string, std::string> options_;
    std::map<std::string, std::string> defaults_;
    std::vector<std::string> known_;
};

/// Sets each member of an adapter's options that can be given as text, under the member's own name.
template <class Options>
Options take_options(location_text& from) {
    Options made;
#define PENSTOCK_TAKE(name)                                                                                            \
    if constexpr (requires { made.name; }) from.take(#name, made.name)
    PENSTOCK_TAKE(all_sheets);
    PENSTOCK_TAKE(allow_empty);
    PENSTOCK_TAKE(bom);
    PENSTOCK_TAKE(comment);
    PENSTOCK_TAKE(crlf);
    PENSTOCK_TAKE(date_format);
    PENSTOCK_TAKE(date_order);
    PENSTOCK_TAKE(decimal_mark);
    PENSTOCK_TAKE(delimiter);
    PENSTOCK_TAKE(encoding);
    PENSTOCK_TAKE(file_column);
    PENSTOCK_TAKE(footer_rows);
    PENSTOCK_TAKE(for_spreadsheet);
    PENSTOCK_TAKE(header);
    PENSTOCK_TAKE(line_column);
    PENSTOCK_TAKE(max_columns);
    PENSTOCK_TAKE(max_depth);
    PENSTOCK_TAKE(max_expanded_size);
    PENSTOCK_TAKE(max_held_size);
    PENSTOCK_TAKE(max_names);
    PENSTOCK_TAKE(max_record_size);
    PENSTOCK_TAKE(null_tokens);
    PENSTOCK_TAKE(only);
    PENSTOCK_TAKE(pattern);
    PENSTOCK_TAKE(quote);
    PENSTOCK_TAKE(range);
    PENSTOCK_TAKE(records);
    PENSTOCK_TAKE(require_last_line_end);
    PENSTOCK_TAKE(rollover);
    PENSTOCK_TAKE(sample_size);
    PENSTOCK_TAKE(sheet);
    PENSTOCK_TAKE(timezone);
    PENSTOCK_TAKE(trim);
#undef PENSTOCK_TAKE
    return made;
}

} // namespace penstock::detail
