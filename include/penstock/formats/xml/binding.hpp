#pragma once

#include <penstock/formats/header.hpp>
#include <penstock/formats/text_input.hpp>
#include <penstock/formats/xml/outline.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// The columns that `untyped` finds in a sample. What repeats is one column of JSON, and all else is text.
inline std::shared_ptr<column_labels> xml_labels(xml_outline const& outline, provenance_columns const& provenance,
                                                 std::size_t max_columns, std::string_view input) {
    std::map<xml_path const*, std::vector<xml_path const*>> children;
    for (xml_path const& path : outline.paths) children[path.parent].push_back(&path);
    std::vector<std::string> names;
    std::map<std::string, bool> is_nested;
    auto const visit = [&](auto const& self, xml_path const& path) -> void {
        bool const nested = path.repeats || path.form == xml_form::list;
        if (path.parent == nullptr ? path.has_text : nested || path.has_text || children[&path].empty()) {
            auto const [known, is_new] =
                is_nested.try_emplace(path.parent == nullptr ? std::string(xml_text_column) : path.dotted);
            if (is_new) names.push_back(known->first);
            known->second = known->second || nested;
        }
        if (nested) return;
        for (xml_path const* child : children[&path]) self(self, *child);
    };
    visit(visit, outline.paths[0]);
    if (names.size() > max_columns) throw too_many_sampled_columns(input, max_columns);
    auto labels = untyped_labels(names, kind::text, provenance);
    for (std::size_t i = 0; i < names.size(); ++i)
        if (is_nested[names[i]]) (*labels)[i].type = kind::any;
    return labels;
}

/// Ties the paths of one input to declared columns. A name matches exactly or, if the input has no such name,
/// without regard to case, prefixes, '@', spaces, '_' and '-'.
class xml_binding {
public:
    xml_binding(xml_outline& outline, declared_columns& columns, bool exact_only)
        : outline_(outline), exact_only_(exact_only) {
        for (std::size_t i = 0; i < columns.size(); ++i)
            add_column(scopes_[nullptr], columns.is_read(i) ? &columns[i] : nullptr);
        for (xml_path const& path : outline.paths)
            if (path.parent != nullptr) present_.insert(path.dotted);
    }

    /// The first path that is not yet bound, or null.
    xml_path* next() const { return bound_ < outline_.paths.size() ? &outline_.paths[bound_] : nullptr; }

    void bind_next(std::string_view input) {
        xml_path& path = outline_.paths[bound_++];
        present_.insert(path.dotted);
        if (path.form != xml_form::attribute)
            for (converter* const list : path.parent->roles)
                if (list->type().type == kind::list) path.roles.push_back(list->children().data());
        std::size_t steps = 1;
        std::string loose_path = loose(path.local);
        for (xml_path const* above = path.parent; above != nullptr; above = above->parent, ++steps) {
            auto const offer = [&](converter* owner) {
                scope& columns = scope_of(owner);
                std::size_t const i = match(columns, *above, path, loose_path, input);
                if (i == nowhere) return;
                converter* const found = columns.members[i].type;
                path.targets.push_back({owner, i, steps});
                path.roles.push_back(holds_item(path, path.targets.back(), *found) ? found->children().data() : found);
            };
            if (above->parent == nullptr) offer(nullptr);
            for (converter* const owner : above->roles)
                if (owner->type().type == kind::record) offer(owner);
            loose_path.insert(0, loose(above->local) + '.');
        }
    }

    /// Whether each node at `path` is one item of the list `type`, and not all of it.
    static bool holds_item(xml_path const& path, xml_target const& target, converter const& type) {
        return type.type().type == kind::list &&
               (path.form == xml_form::element || (path.form == xml_form::attribute && target.steps > 1));
    }

    /// Throws for columns that no path has matched. Before the end, only for those that every record needs.
    void require_columns(std::string_view where, bool at_end) {
        std::vector<converter*> owners{nullptr};
        for (xml_path const& path : outline_.paths)
            for (converter* const role : path.roles)
                if (at_end && path.has_value && path.form != xml_form::attribute && role->type().type == kind::record)
                    owners.push_back(role);
        schema missing;
        for (converter* const owner : owners) {
            for (member const& each : scope_of(owner).members) {
                if (each.type == nullptr || each.is_matched || each.type->may_be_absent()) continue;
                column const& type = each.type->type();
                if (type.name != xml_text_column && (at_end || (!type.nullable && type.type != kind::list)))
                    missing.push_back({each.type->path(), kind::text});
            }
        }
        if (missing.empty()) return;
        std::vector<std::string> found;
        for (xml_path const& path : outline_.paths)
            if (path.parent != nullptr && position_of(missing, path.dotted) == nowhere) found.push_back(path.dotted);
        header_match(declared_columns(missing, {}), found).require_whole(where);
        fail(cause::data, "{}: there is no column {}", where, excerpt(missing[0].name));
    }

private:
    struct member {
        converter* type; ///< Null for a column that is not read.
        bool is_matched = false;
        std::string matched_name{};
    };
    struct scope {
        std::vector<member> members;
        std::map<std::string, std::size_t, std::less<>> exact;
        std::multimap<std::string, std::size_t> loose;
    };

    static std::string loose(std::string_view name) {
        std::string made;
        for (char const c : folded_name(name))
            if (!is_space(c) && c != '_' && c != '-' && c != '@') made += c;
        return made;
    }

    void add_column(scope& to, converter* type) const {
        if (type != nullptr) to.exact.emplace(type->type().name, to.members.size());
        if (type != nullptr && !exact_only_) to.loose.emplace(loose(type->type().name), to.members.size());
        to.members.push_back({type});
    }

    scope& scope_of(converter* owner) {
        auto const [found, is_new] = scopes_.try_emplace(owner);
        if (is_new && owner != nullptr)
            for (converter& child : owner->children()) add_column(found->second, &child);
        return found->second;
    }

    std::size_t match(scope& columns, xml_path const& above, xml_path const& path, std::string const& loose_path,
                      std::string_view input) const {
        std::string_view const name = path.below(above);
        std::size_t i = nowhere;
        if (auto const exact = columns.exact.find(name); exact != columns.exact.end()) i = exact->second;
        std::string const before = path.dotted.substr(0, path.dotted.size() - name.size());
        for (auto [each, end] = columns.loose.equal_range(loose_path); each != end && i == nowhere; ++each)
            if (!present_.contains(before + columns.members[each->second].type->type().name)) i = each->second;
        if (i == nowhere) return i;
        member& found = columns.members[i];
        if (std::exchange(found.is_matched, true) && found.matched_name != name)
            fail(cause::data, "{}:{}: both {} and {} could be the column {}; declare the exact name", input, path.line,
                 excerpt(found.matched_name), excerpt(name), excerpt(found.type->path()));
        found.matched_name = name;
        return i;
    }

    xml_outline& outline_;
    bool exact_only_;
    std::size_t bound_ = 1;
    std::map<converter*, scope> scopes_;
    std::set<std::string> present_;
};

} // namespace penstock::detail
