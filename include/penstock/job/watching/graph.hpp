#pragma once

#include <penstock/job/html.hpp>
#include <penstock/job/watching/figures.hpp>
#include <penstock/job/watching/outcome.hpp>
#include <penstock/value/ascii.hpp>
#include <penstock/value/cell.hpp>
#include <penstock/value/utf8.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The stages of a run as an SVG picture, in which rows flow downwards.
namespace penstock::detail {

/// Users' text for a page, cut after `most` characters.
inline std::string page_text(std::string_view text, std::size_t most = 2000) {
    std::size_t const end = text.size() - skip_characters(text, most).size();
    return escape_html(mended_utf8(text.substr(0, end))) + (end < text.size() ? "…" : "");
}

struct graph_spot {
    std::size_t level = 0;
    std::size_t lane = 0;
};

/// Each stage stands below its inputs, and as near to its users as it can. Inputs have lower numbers than their users.
inline void assign_levels(std::vector<stage_state> const& stages, std::vector<graph_spot>& spots) {
    for (std::size_t i = 0; i < stages.size(); ++i)
        for (std::size_t const input : stages[i].inputs)
            spots[i].level = std::max(spots[i].level, spots[input].level + 1);
    std::vector<std::size_t> lowest(stages.size(), nowhere);
    for (std::size_t i = stages.size(); i-- > 0;) {
        if (lowest[i] != nowhere) spots[i].level = lowest[i];
        for (std::size_t const input : stages[i].inputs) lowest[input] = std::min(lowest[input], spots[i].level - 1);
    }
}

/// A stage keeps the lane of its main input, unless a later stage has that input too: branches come before the rest
/// of a pipeline. Any other takes the first lane that is free for all that follow it, and for their arrows.
inline void assign_lanes(std::vector<stage_state> const& stages, std::vector<graph_spot>& spots) {
    std::vector<std::size_t> heir(stages.size(), nowhere);
    for (std::size_t i = 0; i < stages.size(); ++i) {
        if (stages[i].inputs.empty()) continue;
        std::size_t& next = heir[stages[i].inputs[0]];
        // The first user of a shared pipeline is the main one.
        if (next == nowhere || stages[i].role != stage_role::junction || stages[next].role != stage_role::junction)
            next = i;
    }
    std::vector<std::vector<std::pair<std::size_t, std::size_t>>> taken;
    for (std::size_t first = 0; first < stages.size(); ++first) {
        auto const& inputs = stages[first].inputs;
        if (!inputs.empty() && heir[inputs[0]] == first) continue;
        std::size_t const top = inputs.empty() ? spots[first].level : spots[inputs[0]].level + 1;
        std::size_t bottom = top;
        for (std::size_t i = first; i != nowhere; i = heir[i]) bottom = spots[i].level;
        auto const overlaps = [&](auto span) { return span.first <= bottom && top <= span.second; };
        std::size_t lane = 0;
        while (lane < taken.size() && std::ranges::any_of(taken[lane], overlaps)) ++lane;
        taken.resize(std::max(taken.size(), lane + 1));
        taken[lane].emplace_back(top, bottom);
        for (std::size_t i = first; i != nowhere; i = heir[i]) spots[i].lane = lane;
    }
}

/// In pixels.
struct graph_box {
    static constexpr std::size_t width = 224, height = 44, gap = 20;
    std::size_t left, top;

    explicit graph_box(graph_spot spot) : left(1 + spot.lane * (width + gap)), top(1 + spot.level * (height + gap)) {}
};

/// An arrow changes lanes in the gap below its start, where no box stands.
inline std::string arrow_svg(graph_box from, graph_box to, bool is_main) {
    std::size_t const start = from.top + graph_box::height;
    std::size_t const middle = graph_box::width / 2;
    std::size_t const end = to.left + (is_main ? middle : from.left > to.left ? graph_box::width - 40 : 40);
    return fmt::format(R"(<path class="arrow" d="M{} {}v7H{}V{}m-4 -5l4 5l4 -5"/>)", from.left + middle, start, end,
                       to.top - 1);
}

inline std::string box_svg(graph_box box, stage_count const& counts, stage_state const& state) {
    std::string const bad =
        counts.bad > 0 ? fmt::format(R"( <tspan class="bad">{} bad</tspan>)", grouped(counts.bad)) : "";
    return fmt::format(R"(<g class="{0}"><title>{1}</title><rect x="{2}" y="{3}" width="{4}" height="{5}" rx="6"/>)"
                       R"(<svg x="{6}" y="{3}" width="{7}" height="{5}"><text y="18">{8}</text>)"
                       R"(<text y="35" class="counts">{9} out{10}</text></svg></g>)",
                       role_name(state.role), page_text(trimmed(counts.name)), box.left, box.top, graph_box::width,
                       graph_box::height, box.left + 10, graph_box::width - 14, page_text(trimmed(counts.name), 29),
                       grouped(counts.out), bad);
}

inline std::string graph_svg(run_state const& run) {
    std::vector<graph_spot> spots(run.stages.size());
    assign_levels(run.stages, spots);
    assign_lanes(run.stages, spots);
    std::string parts;
    std::size_t width = 0;
    std::size_t height = 0;
    for (std::size_t i = 0; i < spots.size(); ++i) {
        graph_box const box(spots[i]);
        auto const& inputs = run.stages[i].inputs;
        for (std::size_t const input : inputs) parts += arrow_svg(graph_box(spots[input]), box, input == inputs[0]);
        parts += box_svg(box, run.counts.stages.at(i), run.stages[i]) + '\n';
        width = std::max(width, box.left + graph_box::width + 1);
        height = std::max(height, box.top + graph_box::height + 1);
    }
    return fmt::format(R"(<svg role="img" aria-label="The stages as a graph" width="{}" height="{}">{}</svg>)", width,
                       height, parts);
}

} // namespace penstock::detail
