#pragma once

#include <penstock/formats/xlsx/archive.hpp>
#include <penstock/formats/xlsx/cutter.hpp>
#include <penstock/formats/xlsx/markup.hpp>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

// What a workbook holds besides its cells: the list of sheets, the shared strings and the number formats.
namespace penstock::detail::excel {

/// What a number's format makes of it.
enum class shown_as : std::uint8_t { number, date, timestamp, time, duration };

inline shown_as built_in_format(std::uint32_t id) {
    auto const within = [id](std::uint32_t first, std::uint32_t last) { return id >= first && id <= last; };
    if (id == 22 || id == 77) return shown_as::timestamp;
    if (id == 46 || id == 79) return shown_as::duration;
    if (within(18, 21) || within(32, 33) || within(45, 47) || within(75, 80)) return shown_as::time;
    bool const is_date = within(14, 17) || within(27, 36) || within(50, 58) || within(71, 81);
    return is_date ? shown_as::date : shown_as::number;
}

inline shown_as custom_format(std::string_view code) {
    std::string letters;
    for (std::size_t i = 0; i < code.size() && code[i] != ';'; ++i) {
        if (code[i] == '\\' || code[i] == '_' || code[i] == '*') {
            ++i;
        } else if (code[i] == '"' || code[i] == '[') {
            std::size_t const end = std::min(code.find(code[i] == '[' ? ']' : '"', i + 1), code.size());
            if (code[i] == '[' && end > i + 1 && code.find_first_not_of("hHmMsS", i + 1) == end)
                return shown_as::duration;
            i = end;
        } else {
            letters += to_lower(code[i]);
        }
    }
    auto const has = [&](std::string_view any) { return letters.find_first_of(any) != nowhere; };
    if (has("#?")) return shown_as::number; // Its letters are a unit that lacks quotes, as in "#,##0 USD".
    if (has("hs")) return has("yd") ? shown_as::timestamp : shown_as::time;
    return has("ymd") ? shown_as::date : shown_as::number;
}

/// What cells refer to. It never changes once it is read.
struct shared_tables {
    buffer<char> characters;
    buffer<std::uint32_t> starts; ///< Of each string, and then the end of the last.
    std::vector<shown_as> styles;
    bool from_1904 = false;
    bool trim = true;
    std::size_t longest_string = 0;
    std::size_t max_row_size = 0; ///< Of a row's text, since few bytes of XML can repeat a long string.

    std::string_view string(std::uint32_t index) const {
        if (std::size_t{index} + 1 >= starts.size()) refuse("there is no shared string {}", std::to_string(index));
        return {characters.data() + starts[index], starts[index + 1] - starts[index]};
    }
    shown_as style(std::uint32_t index) const { return index < styles.size() ? styles[index] : shown_as::number; }
};

struct sheet_entry {
    std::string name;
    std::string path; ///< Empty for a chart or another sheet without cells.
    bool is_visible;
};

class workbook {
public:
    workbook(input from, xlsx_options const& options) : zip_(std::move(from), options) {
        std::string const path = target_of(links_of(""), "officeDocument");
        if (path.empty() || has_extension(path, ".bin")) fail(cause::data, "{}: this is no XLSX workbook", name());
        auto const links = links_of(path);
        for_each_tag(path, [&](markup& tag) {
            if (tag.name() == "workbookPr" && tag.attribute("date1904"))
                tables_->from_1904 = tag.text_of("date1904") == "1" || tag.text_of("date1904") == "true";
            if (tag.name() != "sheet") return;
            auto const link = links.find(tag.text_of("id"));
            bool const is_visible = tag.attribute("state").value_or("visible") == "visible";
            if (link == links.end() && is_visible) refuse("the sheet {} has no part", tag.text_of("name"));
            bool const has_cells = link != links.end() && link->second.type == "worksheet";
            sheets_.push_back({tag.text_of("name"), has_cells ? link->second.path : "", is_visible});
        });
        chosen_ = choose(options);
        tables_->trim = options.trim;
        tables_->max_row_size = options.max_record_size;
        if (sheets_.size() > 1 && !options.all_sheets && !options.sheet.is_given() && options.sheets.empty())
            sheet_hint_ = "; choose among the sheets " + sheet_names() + " with .sheet";
        if (std::string const styles = target_of(links, "styles"); !styles.empty()) read_styles(styles);
        if (std::string const strings = target_of(links, "sharedStrings"); !strings.empty())
            read_strings(strings, options.max_record_size);
    }

    std::string const& name() const { return zip_.name(); }
    archive& zip() { return zip_; }
    std::shared_ptr<shared_tables const> tables() const { return tables_; }
    /// The sheets that the options ask for.
    std::vector<sheet_entry> const& chosen() const { return chosen_; }
    /// What to add to a message about a header, if the sheet was taken by default and there are others.
    std::string const& sheet_hint() const { return sheet_hint_; }

private:
    struct link {
        std::string type;
        std::string path;
    };
    using link_table = std::map<std::string, link>;

    static constexpr std::size_t max_depth = 256; ///< The format's own schemas need about ten.

    template <class Visit>
    void for_each_tag(std::string const& path, Visit visit) {
        buffer<char> text;
        archive::part(zip_, path, true).read_rest(text);
        try {
            require_utf8(text.text());
            markup tag(text.text());
            std::vector<std::string_view> open;
            do {
                if (!tag.next() || (tag.is_end() && (open.empty() || open.back() != tag.name())))
                    refuse("the element {} is not closed", open.empty() ? "" : open.back());
                if (!tag.is_end()) {
                    if (open.size() == max_depth)
                        throw malformed(fmt::format("elements are nested more than {} deep", max_depth));
                    open.push_back(tag.name());
                    visit(tag); // It may go on to the element's end.
                }
                if (tag.is_end()) open.pop_back();
            } while (!open.empty());
        } catch (malformed const& problem) {
            zip_.refuse_part(path, problem.what());
        }
    }

    link_table links_of(std::filesystem::path const& owner) {
        link_table links;
        std::filesystem::path const folder = owner.parent_path();
        for_each_tag(folder / "_rels" / (owner.filename().string() + ".rels"), [&](markup& tag) {
            if (tag.name() != "Relationship") return;
            std::string const type = tag.text_of("Type");
            links[tag.text_of("Id")] = {type.substr(type.rfind('/') + 1),
                                        (folder / tag.text_of("Target")).lexically_normal().relative_path()};
        });
        return links;
    }

    static std::string target_of(link_table const& links, std::string_view type) {
        for (auto const& [id, each] : links)
            if (each.type == type) return each.path;
        return {};
    }

    void read_styles(std::string const& path) {
        std::map<std::uint32_t, shown_as> custom;
        auto const id_of = [](markup const& tag) { return to_count(tag.attribute("numFmtId").value_or("0")); };
        for_each_tag(path, [&](markup& tag) {
            std::string_view const list = tag.name();
            for (; (list == "numFmts" || list == "cellXfs") && tag.child_of(list); tag.skip()) {
                if (tag.name() == "numFmt") custom[id_of(tag)] = custom_format(tag.text_of("formatCode"));
                if (tag.name() != "xf") continue;
                auto const found = custom.find(id_of(tag));
                tables_->styles.push_back(found != custom.end() ? found->second : built_in_format(id_of(tag)));
            }
        });
    }

    void read_strings(std::string const& path, std::size_t max_size) {
        element_cutter cutter(zip_, path, true, max_size);
        tables_->characters.room(1);
        tables_->starts.push_back(0);
        try {
            cutter.enter("sst", "si", [](markup const&) {});
            for (bool last = false; !last;) {
                std::string_view const text = cutter.peek(usual_block_size);
                add_strings(text);
                last = cutter.ends_after(text.size());
                cutter.skip(text.size());
            }
        } catch (malformed const& problem) {
            cutter.refuse(problem.what());
        }
    }

    void add_strings(std::string_view text) {
        require_utf8(text);
        buffer<char>& characters = tables_->characters;
        markup tag(text);
        for (std::string_view plain;;) {
            if (take_plain(tag.rest(), "<si><t>", "</t></si>", plain)) characters.append(plain);
            else if (tag.next_named("si")) tag.append_string(characters);
            else return;
            tables_->longest_string = std::max(tables_->longest_string, characters.size() - tables_->starts.back());
            tables_->starts.push_back(static_cast<std::uint32_t>(characters.size()));
        }
    }

    std::vector<sheet_entry> choose(xlsx_options const& options) const {
        std::vector<sheet_entry> chosen;
        if (options.sheet.is_given()) chosen.push_back(find(options.sheet));
        for (sheet_choice const& each : options.sheets) chosen.push_back(find(each));
        if (!chosen.empty()) return chosen;
        for (sheet_entry const& each : sheets_)
            if (each.is_visible && !each.path.empty() && (options.all_sheets || chosen.empty())) chosen.push_back(each);
        if (chosen.empty()) fail(cause::data, "{}: there is no visible sheet of cells", name());
        return chosen;
    }

    sheet_entry const& find(sheet_choice const& wanted) const {
        auto found = std::ranges::find(sheets_, wanted.name, &sheet_entry::name);
        if (found == sheets_.end())
            found = std::ranges::find_if(sheets_, [&](sheet_entry const& each) {
                return same_ignoring_case(trimmed(each.name), trimmed(wanted.name));
            });
        if (auto const index = wanted.index)
            found = *index >= 0 && *index < std::ssize(sheets_) ? sheets_.begin() + *index : sheets_.end();
        if (found == sheets_.end())
            fail(cause::data, "{}: there is no sheet {}; found {}", name(),
                 wanted.index ? fmt::format("{} (the first is 0)", *wanted.index) : excerpt(wanted.name),
                 sheet_names());
        if (found->path.empty()) fail(cause::data, "{}: the sheet {} has no cells", name(), excerpt(found->name));
        return *found;
    }

    std::string sheet_names() const {
        std::string names;
        for (sheet_entry const& each : sheets_) add_to_list(names, excerpt(each.name));
        return names;
    }

    archive zip_;
    std::shared_ptr<shared_tables> tables_ = std::make_shared<shared_tables>();
    std::vector<sheet_entry> sheets_;
    std::vector<sheet_entry> chosen_;
    std::string sheet_hint_;
};

} // namespace penstock::detail::excel
