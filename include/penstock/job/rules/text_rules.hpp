#pragma once

#include <penstock/io/file_place.hpp>
#include <penstock/job/rules/checked_rule.hpp>
#include <penstock/job/text_file.hpp>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock {

/// Rules as text, one to a line, such as `empno < 7800 and job in ('CLERK', 'ANALYST')`.
class text_rules {
public:
    text_rules() = default;
    /// A mistake of syntax throws, with its position. `file` is what messages call the text.
    explicit text_rules(std::string text, std::string file = {})
        : parts_{
              std::make_shared<detail::parsed_rules const>(detail::rule_source{{std::move(file), std::move(text)}})} {}

    text_rules& operator+=(text_rules more) {
        for (auto& part : more.parts_) parts_.push_back(std::move(part));
        return *this;
    }

    bool empty() const {
        return std::ranges::all_of(parts_, [](auto const& part) { return part->rules.empty(); });
    }

    /// All of the rules' text, without comments.
    std::string text() const {
        std::string all;
        for (auto const& part : parts_) detail::add_to_list(all, part->source.written.text, "\n");
        return all;
    }

    /// The rules as a plan lists them; those of a file go by its name.
    std::string describe() const {
        std::string list;
        for (auto const& part : parts_) {
            if (!part->source.written.name.empty()) detail::add_to_list(list, part->source.written.name);
            else
                for (detail::rule_syntax const& each : part->rules) detail::add_to_list(list, part->wording_of(each));
        }
        return list;
    }

    /// Throws, with its position, for the first name or type that does not fit `columns`.
    void check(schema const& columns) const { static_cast<void>(checked(columns)); }

    /// What `check` finds if nothing is wrong. It borrows from `columns` and from this object or a copy.
    std::vector<detail::checked_rule> checked(schema const& columns) const {
        std::vector<detail::checked_rule> all;
        for (auto const& part : parts_)
            for (detail::rule_syntax const& each : part->rules)
                all.push_back(detail::rule_checker(*part, columns).check(each));
        return all;
    }

private:
    std::vector<std::shared_ptr<detail::parsed_rules const>> parts_;
};

/// The rules in a UTF-8 file, which is read now.
inline text_rules rules_file(std::filesystem::path const& path) {
    detail::written_text file = detail::read_written_text(detail::file_place({path.string()}, true));
    // A failed copy leaves such a file, and it would turn all checks off.
    if (std::ranges::all_of(file.text, detail::is_space))
        detail::fail(cause::usage, "{}: the file is empty; if it is meant to have no rules, say so in a # comment",
                     file.name);
    return text_rules(std::move(file.text), std::move(file.name));
}

} // namespace penstock
