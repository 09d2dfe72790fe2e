#pragma once

#include <penstock/engine/chain.hpp>
#include <penstock/job/templating/renderer.hpp>
#include <penstock/schema/reshaping.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace penstock {

template <label Text>
struct malformed_template {
    static_assert(never<did_you_mean<Text>>,
                  "a field of a template is {column} or {column:spec}: close each, and write {{ or }} for a brace");
};

namespace detail {

/// The first piece of a template that is malformed or names no column. `size` is that of the name.
struct template_flaw {
    bool is_malformed = false;
    std::size_t start = 0;
    std::size_t size = 0;
};

template <class Names>
constexpr template_flaw first_flaw(std::string_view text, Names const& names) {
    for (std::size_t at = 0; at < text.size();) {
        template_piece const piece = next_template_piece(text, at);
        if (!piece.problem.empty()) return {true};
        if (!piece.name.empty() && find_name(names, piece.name) == names.size())
            return {false, piece.start + 1, piece.name.size()};
    }
    return {};
}

template <label Text, std::size_t Start, std::size_t Size>
inline constexpr auto part_of_label = [] {
    char text[Size + 1]{};
    for (std::size_t i = 0; i < Size; ++i) text[i] = Text.text[Start + i];
    return label{text};
}();

template <class In, label Name, label Text>
consteval auto check_template() {
    using out = with_added<In, Name, std::string>;
    if constexpr (is_fault<out>) return type_tag<out>{};
    else if constexpr (constexpr template_flaw flaw = first_flaw(Text.view(), fields_of<In>::names); flaw.is_malformed)
        return refuse<malformed_template<Text>>;
    else if constexpr (flaw.size != 0) return type_tag<column_type<In, part_of_label<Text, flaw.start, flaw.size>>>{};
    else return type_tag<out>{};
}

/// `Text` is empty for a template from a file, which comes as `loaded`.
template <label Name, label Text>
struct templating_stage : planned_stage {
    bool escapes_html;
    std::shared_ptr<text_template const> loaded{};

    template <class In>
    using output = typename decltype(check_template<In, Name, Text>())::type;

    template <class In>
    plan attach() const {
        if (loaded) return rendering_plan(loaded, Name.view(), loaded->source.name, schema_of<In>());
        written_text source{fmt::format("the template of {}", excerpt(Name.view())), std::string(Text.view())};
        return rendering_plan(std::make_shared<text_template>(std::move(source), escapes_html), Name.view(),
                              excerpt(Text.view()), schema_of<In>());
    }
    static constexpr yields gives = yields::one;
};

/// Editors leave line ends and spaces at the end of a file, which a title should not have.
inline std::shared_ptr<text_template const> load_template(place const& file, bool escapes_html) {
    written_text source = read_written_text(file);
    while (!source.text.empty() && is_space(source.text.back())) source.text.pop_back();
    if (source.text.empty()) source.refuse(0, "the template is empty");
    return std::make_shared<text_template>(std::move(source), escapes_html);
}

} // namespace detail

/// Adds the text column `Name`: `Text` with each `{column}` or `{column:spec}` filled in from the row.
template <label Name, label Text>
auto render() {
    return chain(detail::templating_stage<Name, Text>{{}, false});
}

/// The same, with the values escaped for HTML. The template's own text is left as it is.
template <label Name, label Text>
auto render_html() {
    return chain(detail::templating_stage<Name, Text>{{}, true});
}

/// As `render`, with a template that is read now and checked when a run starts. It also sees run-time columns.
template <label Name>
auto render_file(place const& file) {
    return chain(detail::templating_stage<Name, "">{{}, false, detail::load_template(file, false)});
}

/// As `render_file`, with the values escaped for HTML.
template <label Name>
auto render_html_file(place const& file) {
    return chain(detail::templating_stage<Name, "">{{}, true, detail::load_template(file, true)});
}

} // namespace penstock
