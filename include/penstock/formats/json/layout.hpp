#pragma once

#include <penstock/formats/header.hpp>

#include <algorithm>
#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Which keys of a record fill which declared columns.
namespace penstock::detail {

/// A flag that any thread may raise.
class json_sighting {
public:
    void note() {
        if (!seen()) flag_.store(true, std::memory_order_relaxed);
    }
    bool seen() const { return flag_.load(std::memory_order_relaxed); }

private:
    std::atomic<bool> flag_ = false;
};

/// What all inputs of a source have shown of one column.
struct json_sightings {
    json_sighting key;
    json_sighting object;
};

/// What the keys of one object mean. Dotted names make one of these for each object that they lead through.
struct json_keys {
    struct meaning {
        std::size_t slot = nowhere;       ///< The column that the value fills.
        json_keys const* inner = nullptr; ///< The columns that its members fill.
    };

    std::map<std::string, meaning, std::less<>> exact;
    std::map<std::string, meaning, std::less<>> loose;
    std::vector<std::size_t> slots; ///< All that it leads to.

    /// A key matches exactly, or failing that without regard to case and to spaces around it.
    meaning const* find(std::string_view key, bool& is_loose) const {
        if (auto const found = exact.find(key); found != exact.end()) return &found->second;
        is_loose = true;
        auto const found = loose.find(loose_name(key));
        return found == loose.end() ? nullptr : &found->second;
    }
};

/// A declared column at any depth, or the record itself.
struct json_column {
    converter* convert = nullptr; ///< None for the record, and for a column that is not read.
    json_sightings* sightings = nullptr;
    std::vector<json_column> children;
    json_keys const* keys = nullptr; ///< Of the record or a nested row.

    kind type() const { return convert->type().type; }
};

/// The columns of one input. After it is sampled, any number of threads may use it.
class json_layout {
public:
    /// `sightings` is shared by the layouts of a source, and outlives them.
    json_layout(declared_columns declared, bool untyped, std::deque<json_sightings>& sightings)
        : columns(std::move(declared)), is_untyped(untyped), sightings_(sightings) {
        root.sightings = next_sightings();
        root.children.resize(columns.size());
        for (std::size_t i = 0; i < columns.size(); ++i)
            if (columns.is_read(i)) root.children[i] = make_column(columns[i]);
        root.keys = make_keys(root.children);
    }
    json_layout(json_layout const&) = delete;
    json_layout& operator=(json_layout const&) = delete;

    declared_columns columns;
    bool is_untyped;
    json_column root;
    std::vector<std::string> sampled_keys; ///< Dotted, for messages.

    /// Throws if no record of any input had a key that may not be absent.
    void require_all_keys(std::string_view where) const {
        schema missing;
        list_unseen(root, missing);
        if (!missing.empty()) header_match(declared_columns(missing, {}), sampled_keys).require_whole(where);
    }

private:
    json_sightings* next_sightings() {
        if (used_ == sightings_.size()) sightings_.emplace_back();
        return &sightings_[used_++];
    }

    json_column make_column(converter& convert) {
        json_column made{&convert, next_sightings(), {}};
        for (converter& child : convert.children()) made.children.push_back(make_column(child));
        if (made.type() == kind::record) made.keys = make_keys(made.children);
        return made;
    }

    /// Any dot in a name may lead into an object or be part of a key.
    json_keys const* make_keys(std::vector<json_column> const& among) {
        std::map<std::string_view, json_keys*> by_prefix = {{"", &keys_.emplace_back()}};
        auto const keys_at = [&](std::string_view prefix) {
            json_keys*& found = by_prefix[prefix];
            return found != nullptr ? found : found = &keys_.emplace_back();
        };
        for (std::size_t slot = 0; slot < among.size(); ++slot) {
            if (among[slot].convert == nullptr) continue;
            std::string_view const name = among[slot].convert->type().name;
            auto const after_dot = [&](std::size_t from) { return is_untyped ? 0 : name.find('.', from) + 1; };
            std::size_t from = 0;
            do {
                json_keys& keys = *keys_at(name.substr(0, from));
                keys.slots.push_back(slot);
                keys.exact[std::string(name.substr(from))].slot = slot;
                for (std::size_t to = after_dot(from); to != 0; to = after_dot(to))
                    keys.exact[std::string(name.substr(from, to - 1 - from))].inner = keys_at(name.substr(0, to));
            } while ((from = after_dot(from)) != 0);
        }
        for (auto const& [prefix, keys] : by_prefix)
            for (auto const& [key, meaning] : keys->exact)
                if (!is_untyped) keys->loose.emplace(loose_name(key), meaning);
        return by_prefix[""];
    }

    static void list_unseen(json_column const& parent, schema& missing) {
        for (json_column const& each : parent.children) {
            if (each.convert == nullptr) continue;
            if (parent.sightings->object.seen() && !each.sightings->key.seen() && !each.convert->may_be_absent())
                missing.push_back({each.convert->path()});
            list_unseen(each, missing);
        }
    }

    std::deque<json_sightings>& sightings_;
    std::size_t used_ = 0;
    std::deque<json_keys> keys_;
};

} // namespace penstock::detail
