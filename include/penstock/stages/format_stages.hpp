#pragma once

#include <penstock/engine/source_steps.hpp>
#include <penstock/io/memory.hpp>
#include <penstock/stages/extract.hpp>
#include <penstock/stages/write.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

// A format without a place is a stage: from paths or bytes to rows, and from rows to bytes.
namespace penstock {

template <class Element>
struct format_needs_paths_or_bytes {
    static_assert(never<Element>, "a format without a place reads elements that are paths or ps::bytes: give it a "
                                  "place, or ps::transform to one of those");
};

namespace detail {

template <class T>
concept placeless_format = requires(T const& format, place where) {
    T::has_no_place;
    format.at(where);
};

/// The inputs that the elements before a format stage name or hold.
struct gathered_inputs {
    std::vector<std::string> paths;
    memory_inputs blocks{"bytes"};
    std::size_t count = 0;

    void add(cell const& element) {
        if (element.type == kind::bytes) blocks.add(std::string(element.text()), fmt::format("bytes {}", ++count));
        else if (element.type == kind::text) paths.emplace_back(element.text());
        else paths.push_back(codec<std::filesystem::path>::load(element));
    }
    place all() const { return count > 0 ? place(blocks) : place(file_place(paths, true)); }
};

template <class In>
inline constexpr bool names_an_input =
    std::is_same_v<In, std::string> || std::is_same_v<In, bytes> || std::is_same_v<In, std::filesystem::path>;
template <class Field>
inline constexpr bool names_an_input<row<Field>> = names_an_input<typename Field::type>;

template <class Row, class Format>
struct parse_stage : planned_stage {
    Format format;

    template <class In>
    using output = unless_fault<as_schema<Row>, require<names_an_input<In>, format_needs_paths_or_bytes<In>>>;

    template <class In>
    plan attach() const {
        std::string const name = "extract " + format.describe();
        return plan(name, "merging", [name, copy = format](stream& flow, run_context& run) {
            auto const inputs = std::make_shared<gathered_inputs>();
            flow.add_step(step_mode::ordered, [inputs](morsel& piece) {
                for (cell const& element : piece.rows.cells) inputs->add(element);
            });
            flow.start_next();
            flow.add_stage(run, name, own_policy(copy), stage_role::source);
            using placed = decltype(copy.at(inputs->all()));
            read_columns(flow, run, schema_of<Row>(),
                         [inputs, &copy, kept = std::shared_ptr<placed>()](read_context const& context) mutable {
                             kept = std::make_shared<placed>(copy.at(inputs->all()));
                             return kept->open(context);
                         });
        });
    }
};

template <class Format>
struct render_stage : planned_stage {
    Format format;

    template <class In>
    using output = unless_fault<bytes, as_table<In>>;
    static constexpr yields gives = yields::one;

    template <class In>
    plan attach() const {
        std::string const name = "write " + format.describe();
        return plan(name, "merging", [name, copy = format](stream& flow, run_context& run) {
            struct rendering {
                std::string text;
                transaction outputs;
                std::optional<any_sink> target;
            };
            auto const made = std::make_shared<rendering>();
            flow.add_stage(run, name);
            write_to(flow, made->target.emplace(copy.at(to_memory(made->text))).open({made->outputs}), schema_of<In>(),
                     false);
            flow.start_next();
            read_from(flow, [made] {
                made->outputs.prepare();
                made->outputs.commit();
                return read_indexed(1U, 1U, 1U, [made](morsel& piece, std::size_t, cell* cells) {
                    *cells = codec<bytes>::store({made->text}, piece.memory);
                });
            });
        });
    }
};

} // namespace detail

/// Reads each element, a path or `bytes`, in this format, and gives the rows of all in order.
template <class Row, detail::placeless_format Format>
auto extract(Format format) {
    return chain(detail::parse_stage<Row, Format>{{}, std::move(format)});
}

/// Writes all rows in this format, and gives the result as one `bytes`.
template <detail::placeless_format Format>
auto write(Format format) {
    return chain(detail::render_stage<Format>{{}, std::move(format)});
}

} // namespace penstock
