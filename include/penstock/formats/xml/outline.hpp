#pragma once

#include <penstock/formats/xml/names.hpp>
#include <penstock/formats/xml/options.hpp>
#include <penstock/value/buffer.hpp>
#include <penstock/value/converter.hpp>

#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

// What the parser makes of a document: the paths that its records have, and a tape of each morsel's records.
namespace penstock::detail {

enum class xml_form : std::uint8_t { element, attribute, list };

/// A column for which the nodes at a path hold values.
struct xml_target {
    converter const* owner; ///< The nested row that has the column; null for the row itself.
    std::size_t column;
    std::size_t steps; ///< From the owner's element.
};

/// All elements or attributes of one name under one parent path.
struct xml_path {
    xml_path* parent = nullptr;
    xml_form form = xml_form::element;
    std::string name{};
    std::string local{};
    std::string dotted{}; ///< The names from below the record down to this one.
    std::size_t line = 0; ///< Where it first occurs.
    std::size_t record = 0;

    // What the sample shows. Like the bindings, this is fixed before any thread decodes a node of the path.
    bool is_sampled = false;
    bool repeats = false;
    bool has_text = false;

    // Bindings.
    std::vector<xml_target> targets{};
    std::vector<converter*> roles{}; ///< The columns and list items whose values these nodes are.

    // Only the parser's thread uses these.
    std::string spelling{}; ///< Expat's, when it last occurred.
    xml_path* first_child = nullptr;
    xml_path* next_sibling = nullptr;
    std::uint64_t last_parent = 0;
    bool has_value = false; ///< Some node of it is not nil.

    /// The dotted name from below `ancestor`.
    std::string_view below(xml_path const& ancestor) const {
        return std::string_view(dotted).substr(ancestor.parent == nullptr ? 0 : ancestor.dotted.size() + 1);
    }
};

/// The paths of one input, in the order in which they first occur. The first is the record.
class xml_outline {
public:
    explicit xml_outline(xml_options const& options) : options_(options) { paths.emplace_back(); }

    /// The path of a child of `parent`. `guess` is where its place in the previous record is remembered.
    xml_path& find(xml_path& parent, xml_path*& guess, char const* spelling, xml_form form) {
        if (guess != nullptr && guess->form == form && std::strcmp(guess->spelling.c_str(), spelling) == 0) [[likely]]
            return *guess;
        xml_name const name(spelling);
        xml_path*& found = known_[{&parent, form, std::string(name.uri), std::string(name.local)}];
        if (found == nullptr) found = &add(parent, name, form);
        found->spelling = spelling;
        return *(guess = found);
    }

    std::deque<xml_path> paths;

private:
    xml_path& add(xml_path& parent, xml_name const& name, xml_form form) {
        std::string const mark = form == xml_form::attribute ? "@" : "";
        xml_path made{&parent, form, mark + name.shown(options_.namespaces), mark + decode_xml_name(name.local)};
        made.dotted = parent.parent == nullptr ? made.name : parent.dotted + '.' + made.name;
        if (paths.size() > options_.max_names)
            fail(cause::data, "the records have more different names than the .max_names of {}", options_.max_names);
        name_bytes_ += made.dotted.size() + name.uri.size();
        if (name_bytes_ > std::max(options_.max_record_size, default_record_limit))
            fail(cause::data, "the names in the records are together larger than the .max_record_size");
        return paths.emplace_back(std::move(made));
    }

    xml_options const& options_;
    std::map<std::tuple<xml_path const*, xml_form, std::string, std::string>, xml_path*> known_;
    std::size_t name_bytes_ = 0;
};

/// An element or attribute. Its descendants follow it on the tape, attributes first.
struct xml_node {
    xml_path const* path;
    std::size_t begin; ///< Of its text, which for an element includes that of its descendants.
    std::uint32_t size = 0;
    std::uint32_t extent : 28 = 1; ///< Itself and its descendants. The limit on a record's size keeps it in range.
    bool is_nil : 1 = false;
    bool keeps_space : 1 = false;
    bool has_text : 1 = false; ///< It has text of its own that is not white space.
    bool has_elements : 1 = false;

    bool is_attribute() const { return path->form == xml_form::attribute; }
    xml_node const* end() const { return this + extent; }

    template <class Visit>
    void for_each_child(Visit visit) const {
        for (xml_node const* child = this + 1; child != end(); child = child->end()) visit(*child);
    }
};

/// Whole records.
struct xml_tape {
    struct record {
        std::size_t node;
        std::size_t line;
        std::size_t original_end;
    };

    buffer<record> records;
    buffer<xml_node> nodes;
    buffer<char> text;
    buffer<char> attribute_text;
    buffer<char> originals;

    void clear() {
        records.clear();
        nodes.clear();
        text.clear();
        attribute_text.clear();
        originals.clear();
    }
    /// Entities can make the text larger than the input.
    std::size_t weight() const {
        return std::max(originals.size(), text.size() + attribute_text.size() + nodes.size());
    }

    std::string_view text_of(xml_node const& node) const {
        if (node.size == 0) return no_text;
        return {(node.is_attribute() ? attribute_text : text).data() + node.begin, node.size};
    }
    std::string_view original(std::size_t index) const {
        std::size_t const begin = index == 0 ? 0 : records[index - 1].original_end;
        return originals.text().substr(begin, records[index].original_end - begin);
    }
};

} // namespace penstock::detail
