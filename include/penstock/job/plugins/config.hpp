#pragma once

#include <penstock/job/escaping.hpp>
#include <penstock/job/log.hpp>
#include <penstock/job/plugins/plugin_file.hpp>
#include <penstock/job/unknown.hpp>
#include <penstock/value/utf8_check.hpp>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// A plug-in's config as it loads: with the environment's values, which the log hides from then on.
class plugin_config {
public:
    plugin_config(plugin_entry const& entry, logger const& log) : entry_(entry), values_(entry.config) {
        std::string missing;
        for (config_entry& each : values_) each.json = expanded(each, log, missing);
        if (!missing.empty()) fail(cause::usage, "{}", missing);
    }

    /// Null if the file does not have the key. Either way the plug-in is now known to take it.
    config_entry const* take(std::string_view key) {
        taken_.emplace(key);
        auto const found = std::ranges::find(values_, key, &config_entry::key);
        return found == values_.end() ? nullptr : &*found;
    }

    void check_all_taken() const {
        for (config_entry const& each : values_)
            if (!taken_.contains(each.key))
                fail(cause::usage, "{}: {}: {}", each.where, entry_.shown(),
                     no_such("config key", each.key, {taken_.begin(), taken_.end()}));
    }

    std::string keys() const { return quoted_or_none(values_, &config_entry::key); }

    /// The environment variables that it has drawn on.
    std::map<std::string, std::string> const& variables() const { return variables_; }

    /// As one object, secrets and all.
    std::string json() const {
        std::string members;
        for (config_entry const& each : values_) add_to_list(members, json_string(each.key) + ':' + each.json, ",");
        return '{' + members + '}';
    }

private:
    /// In JSON a dollar sign can stand only inside a string, so the text need not be taken apart.
    std::string expanded(config_entry const& setting, logger const& log, std::string& missing) {
        std::string made;
        for (std::string_view rest = setting.json; !rest.empty();) {
            if (!rest.starts_with("${")) {
                made += rest.starts_with("$${") ? "${" : rest.substr(0, 1);
                rest.remove_prefix(rest.starts_with("$${") ? 3 : 1);
                continue;
            }
            std::size_t const end = rest.find('}');
            std::string const variable(rest.substr(2, end - 2));
            if (end == std::string_view::npos || variable.empty() ||
                !std::ranges::all_of(variable, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; }))
                fail(cause::usage, "{}: write ${{VARIABLE}} with letters, digits and _, or $${{ for the text ${{",
                     setting.where);
            rest.remove_prefix(end + 1);
            char const* const value = std::getenv(variable.c_str());
            if (value == nullptr || find_invalid_utf8(value) != std::string_view::npos) {
                add_to_list(missing,
                            fmt::format("{}: {}: the environment variable {} is not {}", setting.where, entry_.shown(),
                                        variable, value == nullptr ? "set" : "UTF-8"),
                            "\n");
                continue;
            }
            log.hide(variable, variables_[variable] = value);
            made += json_characters(value);
        }
        return made;
    }

    plugin_entry const& entry_;
    std::vector<config_entry> values_;
    std::set<std::string> taken_;
    std::map<std::string, std::string> variables_;
};

} // namespace penstock::detail
