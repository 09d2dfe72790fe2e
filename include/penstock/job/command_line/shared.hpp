#pragma once

#include <penstock/engine/pipeline.hpp>
#include <penstock/job/adapters.hpp>
#include <penstock/job/command_line/parsing.hpp>
#include <penstock/job/command_line/watching.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <utility>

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
        watching_.add_to(app);
    }

    /// The log that the flags ask for.
    logger const& log() const { return watching_.log(); }

    /// Runs it as the flags say, and lets signals interrupt it.
    summary run(task const& work, std::string const& title, checkpoint_options saving = {}) const {
        return watching_.run(work, checked_options(), std::move(saving), title);
    }

private:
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

    std::optional<std::string> rejects_;
    bool discards_ = false;
    bad_row_options budget_;
    watching_flags watching_;
};

} // namespace penstock::detail
