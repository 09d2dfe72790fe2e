#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/schema/reshaping.hpp>
#include <penstock/value/tidy_text.hpp>

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace penstock {

struct tidy_options {
    bool fold_case = false; ///< Unicode's case folding, which makes "Straße" and "STRASSE" both "strasse".
};

template <label Name, class Type>
struct tidy_needs_text {
    static_assert(never<Type>,
                  "only text can be tidied: name columns of type std::string or std::optional<std::string>");
};

namespace detail {

template <label Name>
struct tidy_stage {
    tidy_options options;

    template <class In, class Type = column_type<In, Name>>
    using checked = unless_fault<with_replaced<In, Name, Name, Type>, Type,
                                 require<std::is_same_v<plain<Type>, std::string>, tidy_needs_text<Name, Type>>>;
    template <class In>
    using output = checked<In>;
    static constexpr yields gives = yields::one;

    std::string describe() const { return describe_call("tidy", Name.view()); }

    template <class In>
    text_tidier start() const {
        return text_tidier(options.fold_case);
    }

    template <class Row, class Next>
    flow push(Row const& element, text_tidier& tidier, Next& next) const {
        auto value = element[col<Name>];
        if (has_value(value)) {
            std::optional<std::string_view> const text = tidier(plain_value(value), next.memory());
            if (!text) return next.reject(element, {Name.view(), "utf8", "", "the text is not UTF-8"});
            value = *text;
        }
        return next(with_cell<typename Next::output, position_in<Row, Name>>(element, value));
    }
};

/// Stages that can also be given options, which make others.
template <label... Names>
struct tidying {
    static auto as_stages() { return chain(tidy_stage<Names>{}...); }

    auto operator()(tidy_options options) const { return chain(tidy_stage<Names>{options}...); }
};

} // namespace detail

/// Makes text that looks the same be the same, in these columns: NFC, no invisible spaces, and one plain space
/// between words. Call it to give `tidy_options`.
template <label... Names>
    requires(sizeof...(Names) > 0)
inline constexpr detail::tidying<Names...> tidy{};

} // namespace penstock
