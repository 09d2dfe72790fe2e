#pragma once

#include <penstock/connectors/script/options.hpp>

#include <memory>
#include <optional>
#include <string>
#include <utility>

// A script as a source or a sink.
namespace penstock {
namespace detail {

/// What a script prints when it has no input.
template <class = void>
place output_of_script(script_terms const& terms);

template <class = void>
std::unique_ptr<writer> open_script_sink(script_terms const& terms, write_context const& run);

class script_endpoint {
public:
    explicit script_endpoint(script_terms terms)
        : terms_(std::move(terms)), open_reader_(terms_.receive.at(output_of_script(terms_))) {}

    std::string describe() const { return terms_.name; }
    std::optional<bad_row_policy> bad_rows() const { return terms_.bad_rows(); }

    std::unique_ptr<reader> open(read_context const& run) const {
        if (terms_.options.rows_per_process != 0)
            fail(cause::usage, "{}: a source gets no rows, so it has no .rows_per_process", terms_.name);
        return open_reader_(run);
    }

    std::unique_ptr<writer> open(write_context const& run) const { return open_script_sink(terms_, run); }

private:
    script_terms terms_;
    reader_opener open_reader_;
};

} // namespace detail

/// A program for `extract`, which reads what it prints, or for `write`, which gives it the rows after the run has
/// committed. The run fails unless it exits with status 0.
inline detail::script_endpoint script(command program, script_options options = {}) {
    return detail::script_endpoint({std::move(program), std::move(options)});
}

} // namespace penstock
