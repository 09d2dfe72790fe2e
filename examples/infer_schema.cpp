// infer_schema LOCATION reads all of a table and prints a schema to paste. Each type is tried with the converter
// that a source would use for it.
#include <penstock/compress.hpp>
#include <penstock/job/adapters.hpp>
#include <penstock/json.hpp>
#include <penstock/value/converter.hpp>
#include <penstock/xlsx.hpp>
#include <penstock/xml.hpp>

#include <simdjson.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace ps = penstock;
using ps::kind;

/// Spellings, such as the order of day and month, are settled from the top of a file before its values are tried.
enum class pass : std::uint8_t { observe, convert };

std::string optional_if(bool has_null, std::string const& type) {
    return has_null ? "std::optional<" + type + ">" : type;
}

std::string literal(std::string_view name) {
    std::string text = "\"";
    for (char const c : name) {
        if (c == '"' || c == '\\') text += '\\';
        text += c >= 0 && c < ' ' ? fmt::format("\\{:03o}", int{c}) : std::string(1, c);
    }
    return text + '"';
}

/// A type that a column may have, until one of its values rules it out.
struct candidate {
    std::string name;
    ps::converter converter;
    bool fits = true;
    bool has_value = false;
    bool has_null = false;

    candidate(std::string type_name, kind type, int scale = 0)
        : name(std::move(type_name)), converter({.type = type, .nullable = true, .scale = scale}) {}

    void add(ps::cell const& value, pass now, ps::arena& memory) {
        if (now == pass::observe && value.type == kind::text) converter.observe(value.text());
        if (now == pass::observe || !fits) return;
        ps::cell converted;
        std::string why;
        fits = !would_lose_meaning(value) && converter.from_cell(value, converted, memory, why) == ps::verdict::good;
        (converted.is_null() ? has_null : has_value) = true;
    }

    /// Leading zeros, a plus sign and more digits than a double holds are the marks of a code.
    bool would_lose_meaning(ps::cell const& value) const {
        kind const type = converter.type().type;
        if (type != kind::integer && type != kind::decimal && type != kind::real) return false;
        if (!value.has_characters()) return value.type == kind::boolean;
        std::string_view text = value.text();
        if (text.starts_with('-')) text.remove_prefix(1);
        std::size_t const digits = std::min(text.find_first_not_of("0123456789"), text.size());
        return text.starts_with('+') || (digits > 1 && text[0] == '0') ||
               (type == kind::real && digits > 15 && digits == text.size());
    }
};

/// What is known of a column, or of the items or a member of a nested one.
class shape {
public:
    void add(ps::cell const& value, pass now, ps::arena& memory) {
        if (value.type == kind::json && (value.text().starts_with('[') || value.text().starts_with('{'))) {
            static simdjson::dom::parser parser;
            return add(parser.parse(value.text().data(), value.text().size()).value(), now, memory);
        }
        if (now == pass::convert && !value.is_null()) ++scalars_;
        for (candidate& each : candidates_) each.add(value, now, memory);
    }

    /// Counts a row, whose cells then go to `member`.
    void add_row(pass now) { rows_ += now == pass::convert ? 1 : 0; }

    shape& member(std::string const& name) {
        auto const [found, is_new] = positions_.try_emplace(name, members_.size());
        if (is_new) members_.emplace_back().name_ = name;
        return members_[found->second];
    }

    bool has_members() const { return !members_.empty(); }

    /// `places` is how often a value could have been there.
    std::string type(std::size_t places, std::string const& indent) const {
        bool const has_null = scalars_ + lists_ + rows_ < places || places == 0;
        if (lists_ > 0 && scalars_ + rows_ == 0)
            return optional_if(has_null,
                               "std::vector<" + (items_ == 0 ? "std::string" : item_[0].type(items_, indent)) + ">");
        if (has_members() && scalars_ + lists_ == 0) return optional_if(has_null, row_type(indent));
        for (candidate const& each : candidates_)
            if (each.fits && each.has_value && lists_ + rows_ == 0)
                return optional_if(has_null || each.has_null, each.name);
        return optional_if(has_null, "std::string");
    }

    std::string row_type(std::string const& outer) const {
        std::string const indent = outer + "    ";
        std::vector<std::string> fields;
        fields.reserve(members_.size());
        for (shape const& each : members_)
            fields.push_back(
                fmt::format("\n{}ps::field<{}, {}>", indent, literal(each.name_), each.type(rows_, indent)));
        return fmt::format("ps::row<{}>", fmt::join(fields, ","));
    }

private:
    void add(simdjson::dom::element value, pass now, ps::arena& memory) {
        std::size_t const counts = now == pass::convert ? 1 : 0;
        if (value.is_array()) {
            lists_ += counts;
            item_.resize(1);
            for (simdjson::dom::element const each : simdjson::dom::array(value)) {
                items_ += counts;
                item_[0].add(each, now, memory);
            }
        } else if (value.is_object()) {
            add_row(now);
            for (auto const each : simdjson::dom::object(value))
                member(std::string(each.key)).add(each.value, now, memory);
        } else if (value.is_string()) {
            add(ps::cell::of_text(memory.copy(std::string_view(value))), now, memory);
        } else if (!value.is_null()) {
            add(ps::cell::of_text(memory.copy(simdjson::minify(value)), kind::json), now, memory);
        }
    }

    std::string name_;
    std::vector<candidate> candidates_{{"std::int64_t", kind::integer}, {"ps::decimal<2>", kind::decimal, 2},
                                       {"double", kind::real},          {"bool", kind::boolean},
                                       {"ps::date", kind::date},        {"ps::timestamp", kind::timestamp},
                                       {"ps::instant", kind::instant}};
    std::size_t scalars_ = 0, lists_ = 0, items_ = 0, rows_ = 0;
    std::vector<shape> item_;
    std::vector<shape> members_;
    std::map<std::string, std::size_t> positions_;
};

void add_rows(shape& table, ps::pipeline<ps::untyped> const& rows, pass now) {
    ps::arena memory;
    for (ps::untyped const& row : rows) {
        ps::columns const& cells = row[ps::col<"*">];
        table.add_row(now);
        for (std::size_t i = 0; i < cells.size(); ++i) table.member(cells[i].label()).add(cells[i].raw(), now, memory);
        memory.clear();
    }
}

int main(int count, char** arguments) try {
    if (count != 2) {
        std::cerr << "usage: infer_schema LOCATION, such as sales.csv or 'book.xlsx#sheet=Q1'\n";
        return 2;
    }
    ps::endpoint const from = ps::locate(arguments[1], "", {}, {{"sample_size", "268435456"}});
    auto const rows = ps::extract<ps::untyped>(from);
    shape table;
    add_rows(table, rows | ps::take(1000), pass::observe);
    add_rows(table, rows, pass::convert);
    if (!table.has_members())
        throw std::runtime_error(fmt::format("{}: there are no rows to infer from", arguments[1]));
    fmt::print("using record = {};\n", table.row_type(""));
} catch (std::exception const& problem) {
    std::cerr << problem.what() << '\n';
    return 1;
}
