#pragma once

#include <penstock/connectors/script/command.hpp>
#include <penstock/engine/any_format.hpp>
#include <penstock/formats/csv/format.hpp>

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>

namespace penstock {
struct script_options {
    std::optional<bad_row_policy> bad_rows{};         ///< Overrides the run's policy for the rows that it prints.
    std::filesystem::path directory{};                ///< Where it runs, if not in the current directory.
    bool echo_errors = false;                         ///< Copies its error output to ours as it comes.
    std::map<std::string, std::string> environment{}; ///< Added to ours.
    std::optional<detail::readable_format> receive{}; ///< The format of its output, if not `csv()`.
    /// Declares the script row-wise: a new process for each so many rows. 0 for one process for all.
    std::size_t rows_per_process = 0;
    std::optional<detail::writable_format> send{}; ///< The format of its input, if not `csv()`.
    std::chrono::milliseconds timeout{};           ///< For each process; 0 for none.
    std::size_t workers = 1;                       ///< Processes at a time, for a row-wise script.
};

namespace detail {

/// A script's command and options, checked and with the defaults filled in.
struct script_terms {
    command program;
    script_options options;
    std::string name;
    readable_format receive;
    writable_format send;

    script_terms(command what, script_options how)
        : program(std::move(what)), options(std::move(how)), name(fmt::format("script({})", program.name())),
          receive(options.receive.value_or(csv())), send(options.send.value_or(csv())) {
        if (options.workers == 0) fail(cause::usage, "{}: .workers is at least 1", name);
        if (options.timeout.count() < 0) fail(cause::usage, "{}: .timeout cannot be negative", name);
        if (options.workers > 1 && options.rows_per_process == 0)
            fail(cause::usage,
                 "{}: several .workers each see a part of the rows; if the script is row-wise, say so with "
                 ".rows_per_process",
                 name);
    }

    std::optional<bad_row_policy> bad_rows() const { return options.bad_rows ? options.bad_rows : receive.bad_rows; }
};

} // namespace detail
} // namespace penstock
