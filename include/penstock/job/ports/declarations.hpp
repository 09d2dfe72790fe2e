#pragma once

#include <penstock/job/adapters/endpoint.hpp>
#include <penstock/job/log.hpp>
#include <penstock/job/rules/text_rules.hpp>

#include <any>
#include <concepts>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a job declares, and what a run gives it.
namespace penstock {
namespace detail {

/// A location, or else a source or sink.
struct port_choice {
    std::string location{};
    std::optional<endpoint> typed{};

    bool is_given() const { return typed || !location.empty(); }
};

inline port_choice chosen_location(std::string_view text) {
    if (text.empty()) fail(cause::usage, "the location is empty");
    return {std::string(text)};
}

} // namespace detail

/// What stands in for an input: a location or any source.
struct input_choice : detail::port_choice {
    input_choice() = default;
    template <std::convertible_to<std::string_view> Text>
    input_choice(Text const& text) : port_choice(detail::chosen_location(text)) {}
    template <source Source>
    input_choice(Source const& from) : port_choice{{}, endpoint::of_source(from)} {}
};

/// What stands in for an output: a location or any sink.
struct output_choice : detail::port_choice {
    output_choice() = default;
    template <std::convertible_to<std::string_view> Text>
    output_choice(Text const& text) : port_choice(detail::chosen_location(text)) {}
    template <sink Sink>
    output_choice(Sink const& target) : port_choice{{}, endpoint::of_sink(target)} {}
};

/// An input or output as the job declares it.
struct port_declaration {
    std::string label;
    std::string help;
    schema const* columns; ///< Null for an output that takes any rows.
    detail::port_choice by_default;
};

/// A parameter as the job declares it.
struct param_declaration {
    std::string name;
    std::string help;
    column type;
    std::function<std::any()> by_default; ///< Empty if it is required.
    std::any (*from_text)(std::string_view text, std::string_view subject);
    /// The value as a cell of `type`.
    cell (*to_cell)(std::any const&, arena&);
    /// Any value of its type, to build the pipeline with when it is only described.
    std::any (*placeholder)();
};

/// What `job::input` returns, for `job_context::read`.
template <class Row>
struct input_port {
    std::string label;
};

/// What `job::output` returns, for `job_context::write`.
template <class Row>
struct output_port {
    std::string label;
};

/// What `job::param` returns, for `job_context::operator[]`.
template <class T>
struct job_parameter {
    std::string name;
};

/// What one run of a job changes of its defaults. Maps go by label or name.
struct job_arguments {
    std::map<std::string, input_choice> inputs{};
    logger log{};
    std::map<std::string, std::string> modes{}; ///< Write modes, such as "append" or "upsert:id".
    std::map<std::string, output_choice> outputs{};
    std::map<std::string, std::string> params{};
    std::optional<std::filesystem::path> plugins{}; ///< In place of the job's file; empty for none.
    std::size_t preview = 0; ///< In a trial, each output prints this many rows, and then wants no more.
    std::map<std::string, text_rules> rules{}; ///< For the rows of inputs.
};

} // namespace penstock
