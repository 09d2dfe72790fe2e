#pragma once

#include <penstock/engine/pipeline.hpp>
#include <penstock/job/adapters.hpp>
#include <penstock/job/command_line/parsing.hpp>
#include <penstock/job/run_log.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace penstock::detail {

/// The options of every command that runs a pipeline.
struct run_flags {
    run_options options{}; ///< The defaults, until the command line is parsed.

    void add_to(CLI::App& app) {
        std::string group = "Bad rows (by default the first one stops the run)";
        app.add_option("--rejects", rejects_, "Write them here, and go on")->type_name("LOCATION")->group(group);
        app.add_flag("--discard-bad-rows", discards_, "Count them, and go on")->group(group);
        add_number(app, "--max-bad-rows", budget_.max_rows, "Fail past this many")->group(group);
        add_number(app, "--max-bad-share", budget_.max_share, "Fail past this share, from 0 to 1")->group(group);

        group = "Resources";
        add_number(app, "--threads", options.threads, "By default all cores")->group(group);
        app.add_option("--memory", options.memory_limit, "Use temporary files past this, such as 512M or 4G")
            ->transform(CLI::AsSizeValue(false).description(""))
            ->type_name("SIZE")
            ->group(group);

        group = "Watching";
        add_repeatable(app, "--log-level", log_levels_, "[STAGE=]LEVEL", "debug, info, warning (default), error or off")
            ->group(group);
        app.add_option("--log-file", log_file_, "Add the log to this file too")->type_name("PATH")->group(group);
    }

    /// The log that the flags ask for. The first call opens it.
    logger const& log() const {
        if (log_) return *log_;
        log_options terms{.file = log_file_};
        for (std::string const& each : log_levels_) set_log_level(terms, each);
        return log_.emplace(terms);
    }

    /// Runs it as the flags say, and lets signals interrupt it.
    summary run(task const& work, std::string const& /*title*/) const {
        run_options chosen = checked_options();
        monitor const watch = chosen.watch.emplace(chosen.watch.value_or(monitor()));
        signal_guard const signals(watch);
        run_log const logging(log(), watch);
        return work.run(chosen);
    }

    /// Throws if the flags contradict each other.
    run_options checked_options() const {
        constexpr std::size_t most_threads = 1024;
        if (options.threads > most_threads) fail(cause::usage, "--threads is at most {}", most_threads);
        if (rejects_ && discards_) fail(cause::usage, "choose one of --rejects and --discard-bad-rows");
        run_options chosen = options;
        if (rejects_) chosen.bad_rows = divert(locate(*rejects_, "rejects"), budget_);
        else if (discards_) chosen.bad_rows = discard(budget_);
        else if (budget_.max_rows || budget_.max_share)
            fail(cause::usage, "a limit on bad rows needs --rejects or --discard-bad-rows");
        return chosen;
    }

    /// Numbers are read as in a cell: CLI11 would take 010 for 8, and let -1 wrap around.
    template <class T>
    static CLI::Option* add_number(CLI::App& app, std::string const& flag, T& target, std::string const& help) {
        auto const set = [flag, &target](std::string const& text) { target = typed_value<plain<T>>(text, flag); };
        return app.add_option_function<std::string>(flag, set, help)->type_name("N");
    }

private:
    std::optional<std::string> rejects_;
    bool discards_ = false;
    bad_row_options budget_;
    std::vector<std::string> log_levels_;
    std::string log_file_;
    mutable std::optional<logger> log_;
};

} // namespace penstock::detail
