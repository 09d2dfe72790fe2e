#pragma once

#include <penstock/job/escaping.hpp>
#include <penstock/value/ascii.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace penstock::detail {

/// The values of environment variables that must not be shown. Any thread may use it.
class secrets {
public:
    void add(std::string_view variable, std::string const& value) {
        if (trimmed(value).empty()) return;
        std::string const in_json = json_characters(value);
        std::scoped_lock const lock(mutex_);
        for (std::string_view const spelling : {std::string_view(value), trimmed(value), std::string_view(in_json)})
            shown_as_.try_emplace(std::string(spelling), fmt::format("${{{}}}", variable));
    }

    /// `text` with `${VARIABLE}` in place of each value.
    std::string hidden_in(std::string_view text) const {
        std::scoped_lock const lock(mutex_);
        if (shown_as_.empty()) return std::string(text);
        std::string safe;
        for (std::size_t at = 0; at < text.size();) {
            // Backwards, a value comes before any that is its beginning.
            auto const found = std::find_if(shown_as_.rbegin(), shown_as_.rend(),
                                            [&](auto const& each) { return stands_at(text, at, each.first); });
            safe += found == shown_as_.rend() ? text.substr(at, 1) : std::string_view(found->second);
            at += found == shown_as_.rend() ? 1 : found->first.size();
        }
        return safe;
    }

private:
    /// A short value counts only as a word, or a region such as "eu" would be cut out of "queue".
    static bool stands_at(std::string_view text, std::size_t at, std::string_view value) {
        constexpr std::size_t long_enough = 6;
        auto const in_word = [&](std::size_t i) {
            return i < text.size() && (is_letter(text[i]) || is_digit(text[i]));
        };
        return text.substr(at).starts_with(value) &&
               (value.size() >= long_enough || (!in_word(at - 1) && !in_word(at + value.size())));
    }

    mutable std::mutex mutex_;
    std::map<std::string, std::string> shown_as_;
};

} // namespace penstock::detail
