#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>
#include <penstock/value/ascii.hpp>

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace penstock {

struct split_options {
    bool keep_rest = false; ///< The last column takes the rest of the text, so that surplus parts are no fault.
    bool trim = false;      ///< Removes white space around each part.
};

template <label Name, class Type>
struct split_needs_text {
    static_assert(never<Type>, "split needs a column of text: declare it as a std::string, or ps::cast it");
};

namespace detail {

template <label Name, class New, class... Fields>
auto splice_fields(type_tag<row<Fields...>>)
    -> joined_row<std::conditional_t<Fields::name.view() == Name.view(), New, row<Fields>>...>;

template <class Text, label Name, label First = Name, label... Rest>
auto split_fields(std::true_type /*to_columns*/) -> row<field<First, Text>, field<Rest, std::optional<std::string>>...>;
template <class Text, label Name>
auto split_fields(std::false_type) -> row<field<Name, nullable<std::vector<std::string>, is_optional<Text>>>>;

template <class In, label Name, label... Parts>
consteval auto check_split() {
    using text = column_type<In, Name>;
    if constexpr (is_fault<text>) {
        return type_tag<text>{};
    } else if constexpr (!std::is_same_v<plain<text>, std::string>) {
        return refuse<split_needs_text<Name, text>>;
    } else {
        using fields = decltype(split_fields<nullable<std::string, is_optional<text>>, Name, Parts...>(
            std::bool_constant<(sizeof...(Parts) > 0)>{}));
        return type_tag<distinct_row<decltype(splice_fields<Name, fields>(type_tag<fields_of<In>>{}))>>{};
    }
}

struct text_splitter {
    std::string separator;
    split_options options;

    /// Gives at most `most` parts, the last of which is the rest. False if that has a separator in it.
    bool cut(std::string_view text, std::size_t most, buffer<cell>& parts) const {
        auto const add = [&](std::string_view part) {
            parts.push_back(cell::of_text(options.trim ? trimmed(part) : part));
        };
        std::size_t end = text.find(separator);
        for (; end != nowhere && parts.size() + 1 < most; end = text.find(separator)) {
            add(text.substr(0, end));
            text.remove_prefix(end + separator.size());
        }
        add(text);
        return end == nowhere;
    }
};

template <yields Gives, label Name, label... Parts>
struct split_stage {
    text_splitter splitter;
    std::optional<bad_row_policy> policy;

    template <class In>
    static auto checked() {
        return check_split<In, Name, Parts...>();
    }
    template <class In>
    using output = typename decltype(checked<In>())::type;
    static constexpr yields gives = Gives;

    std::string describe() const { return describe_call("split", Name.view(), excerpt(splitter.separator)); }
    std::optional<bad_row_policy> bad_rows() const { return policy; }

    template <class In>
    buffer<cell> start() const {
        return {};
    }

    template <class Row, class Next>
    flow push(Row const& element, buffer<cell>& parts, Next& next) const {
        using out = typename Next::output;
        constexpr std::size_t at = position_in<Row, Name>;
        constexpr std::size_t count = sizeof...(Parts);
        auto const& text = member<at>(element);
        parts.clear();
        if constexpr (count == 0) {
            if (has_value(text) && !plain_value(text).empty()) splitter.cut(plain_value(text), nowhere, parts);
            cell const list = has_value(text) ? cell::of_items(kind::list, parts.data(), parts.size()) : cell{};
            return next(with_cell<out, at>(element, codec<column_type<out, Name>>::load(list)));
        } else {
            if (has_value(text) && !splitter.cut(plain_value(text), count, parts) && !splitter.options.keep_rest)
                return next.reject(element, {Name.view(), "parts", plain_value(text),
                                             fmt::format("{} has more than {} parts; name more columns, or set "
                                                         ".keep_rest",
                                                         excerpt(plain_value(text)), count)});
            while (parts.size() < count) parts.push_back({});
            return next([&]<std::size_t... Is>(std::index_sequence<Is...>) {
                return borrowed<out>(cell_at<out, at, Is>(element, parts.data())...);
            }(std::make_index_sequence<out::width>{}));
        }
    }

    template <class Out, std::size_t At, std::size_t I, class Row>
    static decltype(auto) cell_at(Row const& element, cell const* parts) {
        if constexpr (I < At) return member<I>(element);
        else if constexpr (I >= At + sizeof...(Parts)) return member<I + 1 - sizeof...(Parts)>(element);
        else return codec<typename Out::template field_at<I>::type>::load(parts[I - At]);
    }
};

inline text_splitter splitter_at(std::string separator, split_options options) {
    if (separator.empty()) fail(cause::usage, "split needs a separator that is not empty");
    return {std::move(separator), options};
}

} // namespace detail

/// Replaces the text column `Name` by the columns `Parts`, or without them by a list of all its parts. A missing
/// part is null, and a surplus one makes a bad row.
template <label Name, label... Parts>
auto split(std::string separator, split_options options = {}) {
    return chain(
        detail::split_stage<yields::one, Name, Parts...>{detail::splitter_at(std::move(separator), options), {}});
}

/// The same with a policy of its own.
template <label Name, label... Parts>
auto split(std::string separator, split_options options, bad_row_policy policy) {
    return chain(detail::split_stage<yields::at_most_one, Name, Parts...>{
        detail::splitter_at(std::move(separator), options), std::move(policy)});
}

} // namespace penstock
