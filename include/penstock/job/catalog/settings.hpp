#pragma once

#include <penstock/job/unknown.hpp>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace penstock {

/// Named values that say where and how a table is read, such as "timezone". They may be secrets, and are never shown.
class settings {
public:
    settings() = default;
    settings(std::initializer_list<std::pair<std::string const, std::string>> values) : values_(values) {}

    /// Throws, and lists the names that there are, if this is not one.
    std::string const& operator[](std::string const& name) const {
        auto const found = values_.find(name);
        if (found == values_.end()) detail::refuse_unknown("setting", name, names());
        return found->second;
    }

    bool has(std::string const& name) const { return values_.contains(name); }
    void set(std::string const& name, std::string value) { values_[name] = std::move(value); }

    /// In alphabetical order.
    std::vector<std::string> names() const {
        std::vector<std::string> all;
        all.reserve(values_.size());
        for (auto const& [name, value] : values_) all.push_back(name);
        return all;
    }

private:
    std::map<std::string, std::string> values_;
};

/// Where a table gets a setting from. Each overrides those before it.
enum class setting_origin : std::uint8_t { missing, catalog, type, instance };

} // namespace penstock
