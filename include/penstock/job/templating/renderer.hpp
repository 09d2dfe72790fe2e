#pragma once

#include <penstock/job/checkpoints/stage_facts.hpp>
#include <penstock/job/html.hpp>
#include <penstock/job/row_shape.hpp>
#include <penstock/job/templating/field_format.hpp>
#include <penstock/job/templating/syntax.hpp>
#include <penstock/job/text_file.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// A template whose braces and format specs have been checked, but not yet its names.
struct text_template {
    struct hole {
        std::string before;
        std::size_t start;
        std::string name;
        field_format format;
    };

    written_text source;
    bool escapes_html;
    std::vector<hole> holes;
    std::string tail;

    text_template(written_text from, bool html) : source(std::move(from)), escapes_html(html) {
        for (std::size_t at = 0; at < source.text.size();) {
            template_piece const piece = next_template_piece(source.text, at);
            if (!piece.problem.empty()) source.refuse(piece.start, "{}", piece.problem);
            tail += piece.literal;
            if (piece.name.empty()) continue;
            try {
                holes.push_back(
                    {std::exchange(tail, {}), piece.start, std::string(piece.name), field_format(piece.spec)});
            } catch (fmt::format_error const& problem) {
                source.refuse(piece.start, "the format of {} is wrong: {}", excerpt(piece.name), problem.what());
            }
        }
    }
};

/// A template that fits the rows of a run. Any number of threads may use it.
class renderer {
public:
    renderer(text_template const& text, std::string_view adds, schema const& declared, row_shape shape)
        : text_(text), declared_(declared), shape_(std::move(shape)) {
        if (shape_.find(adds) != nowhere)
            fail(cause::usage, "{}: the rows already have a column {}", text.source.name, excerpt(adds));
        for (text_template::hole const& each : text.holes) {
            std::size_t const at = positions_.emplace_back(shape_.find(each.name));
            if (at == nowhere)
                text.source.refuse(each.start, "{}{}", shape_.lacks(each.name),
                                   is_space(each.name[0]) ? "; write {{ for a brace" : "");
            try {
                each.format.try_on(shape_.columns()[at]);
            } catch (fmt::format_error const& problem) {
                text.source.refuse(each.start, "the format does not suit {}, which is {}: {}", excerpt(each.name),
                                   type_phrase(shape_.columns()[at]), problem.what());
            }
        }
    }

    /// Adds the text to each row, as its last cell.
    void work(morsel& piece) const {
        auto& scratch = piece.local<workspace>(this);
        scratch.cells.resize(shape_.columns().size());
        schema const* checked = nullptr;
        remake_rows(piece, shape_.width() + 1, [&](cell const* row) {
            shape_.spread(row, scratch.cells.data(), checked);
            std::size_t at = 0;
            try {
                for (scratch.text.clear(); at < positions_.size(); ++at) fill(at, scratch);
            } catch (fmt::format_error const& problem) {
                return reject(piece, row, at, scratch.cells[positions_[at]], problem.what());
            }
            scratch.text.append(text_.tail);
            cell const made = cell::of_text(piece.memory.copy(scratch.text.text()));
            *std::copy_n(row, shape_.width(), piece.spare.add(piece.current)) = made;
            return true;
        });
    }

private:
    struct workspace {
        buffer<cell> cells;
        buffer<char> text;
        buffer<char> value;
    };

    void fill(std::size_t at, workspace& scratch) const {
        text_template::hole const& hole = text_.holes[at];
        scratch.text.append(hole.before);
        scratch.value.clear();
        hole.format.append(text_.escapes_html ? scratch.value : scratch.text, scratch.cells[positions_[at]],
                           shape_.columns()[positions_[at]]);
        if (text_.escapes_html) append_html(scratch.text, scratch.value.text());
    }

    /// Only a column whose cells each have a type of their own gets here.
    bool reject(morsel& piece, cell const* row, std::size_t at, cell const& value, std::string_view why) const {
        text_template::hole const& hole = text_.holes[at];
        std::string const shown = text_of(value, shape_.columns()[positions_[at]]);
        std::string const message = fmt::format("{} does not suit the format at {}: {}", excerpt(shown),
                                                text_.source.position(hole.start), why);
        failure const what{hole.name, "format", shown, message};
        return piece.reject(piece.current, {&what, 1}, piece.wants_row_text() ? text_of_row(row, declared_) : "");
    }

    text_template const& text_;
    schema const& declared_;
    row_shape shape_;
    std::vector<std::size_t> positions_;
};

/// The node that adds the column `adds` to rows of `declared`.
inline plan rendering_plan(std::shared_ptr<text_template const> const& text, std::string_view adds,
                           std::string_view shown, schema const& declared) {
    std::string const name = fmt::format("{}({} = {})", text->escapes_html ? "render_html" : "render", adds, shown);
    return plan(name, "parallel", [name, text, adds, &declared](stream& flow, run_context& run) {
        shared_labels const known = labels_at_end(flow, declared);
        auto const binding =
            std::make_shared<shape_binding<renderer>>(declared, known, [text, adds, &declared](row_shape shape) {
                return renderer(*text, adds, declared, std::move(shape));
            });
        flow.add_stage(run, name);
        note_stage_fact(flow, run, "the template of " + excerpt(adds), text->source.text);
        flow.add_step(step_mode::parallel, labelled_step{known, [binding](morsel& piece) {
                                                             if (renderer const* const bound = binding->settle(piece))
                                                                 bound->work(piece);
                                                         }});
    });
}

} // namespace penstock::detail
