#pragma once

#include <penstock/engine/pipeline.hpp>
#include <penstock/job/adapters.hpp>
#include <penstock/job/command_line/parsing.hpp>
#include <penstock/job/command_line/watching.hpp>
#include <penstock/job/rules/text_rules.hpp>

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace penstock::detail {

/// The options that add rules to a job's inputs or a catalog's tables.
class rule_flags {
public:
    /// `owner` stands for one of those in the help.
    void add_to(CLI::App& app, std::string const& owner) {
        add_repeatable(app, "--rule", texts_, owner + "=RULE", "Check its rows against a rule, such as: price > 0");
        add_repeatable(app, "--rules", files_, owner + "=FILE", "Check its rows against the rules in a file");
    }

    /// By their owners. It reads the files.
    std::map<std::string, text_rules> rules() const {
        std::map<std::string, text_rules> all;
        for (std::string const& each : files_)
            for (auto const& [owner, path] : assignments({each}, "--rules")) all[owner] += rules_file(path);
        for (std::string const& each : texts_) {
            for (auto const& [owner, text] : assignments({each}, "--rule")) {
                text_rules const given(text);
                if (given.empty()) fail(cause::usage, "--rule has no rule for {}", excerpt(owner));
                all[owner] += given;
            }
        }
        return all;
    }

private:
    std::vector<std::string> texts_, files_;
};

/// The options of every command that runs a pipeline.
struct run_flags {
    run_options options{}; ///< The defaults, until the command line is parsed.
    checkpoint_options saving{};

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

    /// Runs what `build` gives as the flags say, and lets signals interrupt it. `build` may add to `saving`.
    void run(std::string const& title, std::function<task()> const& build) {
        watching_.run(title, options, saving, [&] {
            settle_options();
            return build();
        });
    }

private:
    /// Throws if the flags contradict each other.
    void settle_options() {
        constexpr std::size_t most_threads = 1024;
        if (options.threads > most_threads) fail(cause::usage, "--threads is at most {}", most_threads);
        if (rejects_ && discards_) fail(cause::usage, "choose one of --rejects and --discard-bad-rows");
        if (rejects_) options.bad_rows = divert(locate(*rejects_, "rejects"), budget_);
        else if (discards_) options.bad_rows = discard(budget_);
        else if (budget_.max_rows || budget_.max_share)
            fail(cause::usage, "a limit on bad rows needs --rejects or --discard-bad-rows");
    }

    std::optional<std::string> rejects_;
    bool discards_ = false;
    bad_row_options budget_;
    watching_flags watching_;
};

} // namespace penstock::detail
