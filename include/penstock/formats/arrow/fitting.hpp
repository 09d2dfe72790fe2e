#pragma once

#include <penstock/formats/arrow/exact_change.hpp>
#include <penstock/formats/arrow/scalars.hpp>
#include <penstock/formats/arrow/types.hpp>
#include <penstock/formats/header.hpp>
#include <penstock/value/converter.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// How the cells of an Arrow type become those of a declared column.
namespace penstock::detail {

/// The column that holds a type's values as they are.
inline column own_column(arrow_type const& encoded, std::string name) {
    arrow_type const& type = encoded.values();
    column made{.name = std::move(name), .type = type.gives == kind::null ? kind::any : type.gives, .nullable = true};
    if (type.gives >= kind::integer && type.gives <= kind::real) {
        made.is_signed = type.is_signed;
        made.bits = std::max(static_cast<int>(type.width) * 8, type.gives == kind::real ? 32 : 8);
    }
    if (type.gives == kind::decimal) {
        // Most decimals that are called 38 digits wide are small. With many places, though, few would fit.
        if (type.scale >= 0 && type.scale <= (type.precision <= 19 ? 18 : 8)) made.scale = type.scale;
        else made.type = kind::text;
    }
    if (type.gives == kind::list) made.children.push_back(own_column(type.children[0], ""));
    if (type.gives == kind::record)
        for (std::string& field : distinct_names(type.child_names()))
            made.children.push_back(own_column(type.children[made.children.size()], std::move(field)));
    return made;
}

/// Why a value was refused.
struct arrow_refusal {
    std::string_view column;
    std::string value;
    std::string why;
};

class arrow_fitting {
public:
    /// What the columns of one input share.
    struct terms {
        std::string const& source;
        conversion_options const& options;
        bool is_untyped;
    };

    /// Finds `columns` among the fields of `record`, and marks the other fields as skipped. Throws for a column that
    /// is missing, or whose type cannot give the declared one. `where` starts such a message.
    static std::vector<arrow_fitting> of_fields(declared_columns const& columns, std::vector<converter*> const& kept,
                                                arrow_type& record, terms const& given, std::string_view where) {
        std::vector<std::string> names = record.child_names();
        header_match const match(columns, given.is_untyped ? distinct_names(std::move(names)) : std::move(names));
        if (columns.size() > 0) match.require_whole(where);
        if (given.is_untyped) match.require_no_more(where);
        for (arrow_type& field : record.children) field.is_skipped = true;
        std::vector<arrow_fitting> made;
        for (std::size_t const at : match.positions())
            made.push_back({*kept[made.size()], at == nowhere ? nullptr : &record.children[at], at, given});
        return made;
    }

    /// Its position among the input's fields, or `nowhere`.
    std::size_t position() const { return position_; }
    /// Whether a cell of the declared kind needs no look.
    bool is_same() const { return is_same_; }
    /// The quick way for most other cells.
    exact_change change() const { return change_; }

    bool wants_evidence() const {
        return (is_from_text_ && to_->wants_evidence()) ||
               std::ranges::any_of(children_, &arrow_fitting::wants_evidence);
    }

    void observe(cell const& value) {
        if (value.type == kind::text && to_->wants_evidence()) to_->observe(value.text());
        if (value.type == kind::list)
            for (cell const& item : value.children()) children_[0].observe(item);
        if (value.type == kind::record)
            for (arrow_fitting& field : children_) field.observe(field.pick(value));
    }

    /// `in` is left as it is, since rows share the values of a dictionary.
    verdict fit(cell in, cell& out, arena& memory, arrow_refusal& refusal) const {
        if (in.type == kind::object) [[unlikely]] {
            arrow_flaw const& flaw = arrow_flaw::of(in);
            if (!rounds_ || flaw.rounded.is_null()) {
                refusal = {to_->path(), std::string(flaw.value), std::string(flaw.why)};
                return verdict::bad;
            }
            in = flaw.rounded;
        }
        if (in.has_items()) return fit_items(in, out, memory, refusal);
        if ((is_same_ && in.type == to_->type().type) || change_.apply(in)) {
            out = in;
            return verdict::good;
        }
        verdict const found = to_->from_cell(in, out, memory, refusal.why);
        if (found != verdict::good) [[unlikely]] {
            refusal.column = to_->path();
            refusal.value = text_of(in);
        }
        return found;
    }

private:
    arrow_fitting(converter& to, arrow_type* encoded, std::size_t position, terms const& given)
        : to_(&to), change_(to), position_(position) {
        if (encoded == nullptr) return;
        encoded->is_skipped = false;
        arrow_type& type = encoded->values();
        column const& wanted = to.type();
        std::string const where = fmt::format("{}: column {}", given.source, excerpt(to.path()));
        if (type.layout == arrow_layout::unknown)
            fail(cause::data, "{} has an Arrow type that cannot be read (format {})", where, excerpt(type.format));
        // Text and bytes are the same characters here, with no base64 between them.
        if (type.layout >= arrow_layout::offsets && type.layout <= arrow_layout::fixed &&
            (wanted.type == kind::text || wanted.type == kind::bytes))
            type.gives = wanted.type;
        column_options const options = given.options.of(to.path());
        check_type(type, options, where);
        rounds_ = options.round;
        is_from_text_ = type.gives == kind::text;
        is_same_ = holds_as_it_is(type);
        if (type.gives == kind::list) children_.push_back({to.children()[0], type.children.data(), 0, given});
        if (type.gives != kind::record) return;
        declared_columns fields(wanted.children, {});
        std::vector<converter*> kept;
        for (converter& field : to.children()) {
            fields[kept.size()] = field;
            kept.push_back(&field);
        }
        children_ = of_fields(fields, kept, type, given, where);
    }

    static bool is_number(kind type) { return type >= kind::boolean && type <= kind::decimal; }
    static bool is_time(kind type) { return type >= kind::date && type <= kind::instant; }

    void check_type(arrow_type const& type, column_options const& options, std::string_view where) const {
        kind const from = type.gives;
        kind const to = to_->type().type;
        if (from == to || from == kind::null || from == kind::text || (is_number(from) && is_number(to)) ||
            (from <= kind::bytes && (to == kind::text || to == kind::any)))
            return;
        std::string_view advice;
        if (is_time(from) && is_time(to)) {
            if (from != kind::instant && (to != kind::instant || !options.timezone.empty())) return;
            advice = from == kind::instant ? "; it has a time zone, so declare it as ps::instant"
                                           : "; it has no time zone, so set .timezone";
        } else if (is_number(from) && is_time(to)) {
            if (options.epoch != epoch::none) return;
            advice = "; for a count since 1970, set the column's .epoch";
        }
        fail(cause::data, "{} holds {}, which cannot be read as {}{}", where,
             type_phrase({.type = from, .scale = type.scale}), type_phrase(to_->type()), advice);
    }

    bool holds_as_it_is(arrow_type const& type) const {
        column const& wanted = to_->type();
        if (type.gives != wanted.type || wanted.accepts != nullptr || !wanted.children.empty()) return false;
        column const own = own_column(type, "");
        switch (wanted.type) {
        case kind::integer:
            return own.is_signed == wanted.is_signed ? own.bits <= wanted.bits
                                                     : wanted.is_signed && own.bits < wanted.bits;
        case kind::real: return own.bits == wanted.bits;
        case kind::decimal: return type.scale == wanted.scale;
        case kind::text: return to_->fast_kind() == kind::text;
        default: return true;
        }
    }

    cell pick(cell const& record) const {
        return position_ == nowhere ? cell::of(kind::absent, 0) : record.items[position_];
    }

    verdict fit_items(cell const& in, cell& out, arena& memory, arrow_refusal& refusal) const {
        bool const is_list = in.type == kind::list;
        std::size_t const count = is_list ? in.size : children_.size();
        cell* const items = memory.allocate<cell>(count);
        for (std::size_t i = 0; i < count; ++i) {
            arrow_fitting const& each = children_[is_list ? 0 : i];
            verdict const found = each.fit(is_list ? in.items[i] : each.pick(in), items[i], memory, refusal);
            if (found != verdict::good) return found;
        }
        out = cell::of_items(in.type, items, count);
        if (to_->type().accepts == nullptr || to_->type().accepts(out, refusal.why)) return verdict::good;
        refusal.column = to_->path();
        refusal.value = text_of(out, to_->type());
        return verdict::bad;
    }

    converter* to_;
    exact_change change_;
    std::size_t position_;
    bool is_same_ = false;
    bool is_from_text_ = false;
    bool rounds_ = false;
    std::vector<arrow_fitting> children_;
};

} // namespace penstock::detail
