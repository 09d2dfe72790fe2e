#pragma once

#include <penstock/job/adapters/location.hpp>
#include <penstock/job/command_line/signals.hpp>
#include <penstock/job/escaping.hpp>
#include <penstock/job/exit_code.hpp>
#include <penstock/job/unknown.hpp>

#include <CLI/CLI.hpp>

#include <cstdio>
#include <exception>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace penstock::detail {

/// An option that takes one value each time that it is used.
inline CLI::Option* add_repeatable(CLI::App& app, std::string const& flag, std::vector<std::string>& values,
                                   std::string const& value_name, std::string const& help) {
    // Given a vector, CLI11 would take "[a,b]" for two values.
    return app.add_option(flag, help)
        ->type_name(value_name)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each([&values](std::string const& value) { values.push_back(value); });
}

/// An option whose number is read as a cell's would be: CLI11 would take 010 for 8, and let -1 wrap around.
template <class T>
CLI::Option* add_number(CLI::App& app, std::string const& flag, T& target, std::string const& help) {
    auto const set = [flag, &target](std::string const& text) { target = typed_value<plain<T>>(text, flag); };
    return app.add_option_function<std::string>(flag, set, help)->type_name("N");
}

/// The values of a repeatable option that are written as NAME=VALUE.
inline std::map<std::string, std::string> assignments(std::vector<std::string> const& given, std::string_view flag) {
    std::map<std::string, std::string> found;
    for (std::string const& each : given) {
        std::size_t const sign = each.find('=');
        std::string const name = each.substr(0, sign);
        if (sign == std::string::npos || may_hold_secret(name))
            fail(cause::usage, "{} takes a name, then = and a value", flag);
        if (!found.emplace(name, each.substr(sign + 1)).second)
            fail(cause::usage, "{} is given twice for {}", flag, excerpt(name));
    }
    return found;
}

/// CLI11 would refuse these too, but quote them whole, secrets and all, and not say what is valid.
inline void refuse_extras(CLI::App const& app) {
    for (CLI::App const* const used : app.get_subcommands()) refuse_extras(*used);
    std::vector<std::string> const extras = app.remaining();
    if (extras.empty()) return;
    std::vector<std::string> valid;
    bool const is_option = extras[0].starts_with('-');
    if (!is_option)
        for (CLI::App const* const each : app.get_subcommands([](CLI::App const*) { return true; }))
            valid.push_back(each->get_name());
    bool const is_command = !valid.empty();
    for (CLI::Option const* const each : app.get_options())
        for (std::string const& name : is_command ? std::vector<std::string>{} : each->get_lnames())
            valid.push_back("--" + name);
    refuse_unknown(is_command ? "command" : "option", is_option ? extras[0].substr(0, extras[0].find('=')) : extras[0],
                   valid);
}

inline void allow_extras(CLI::App& app) {
    app.allow_extras();
    for (CLI::App* const each : app.get_subcommands([](CLI::App*) { return true; })) allow_extras(*each);
}

/// Parses a command line and calls `action`. A failure is one line on standard error, and the result is the exit code.
inline int run_command(CLI::App& app, int count, char const* const* arguments, std::function<void()> const& action) {
    auto const complain = [&](std::exception const& problem, int code) {
        std::string const message = spelt_out(problem.what(), U"\n\t");
        static_cast<void>(std::fprintf(stderr, "%s: %s\n", app.get_name().c_str(), message.c_str()));
        return code;
    };
    try {
        allow_extras(app);
        try {
            app.parse(count, arguments);
        } catch (CLI::RequiredError const&) {
            refuse_extras(app);
            throw;
        }
        refuse_extras(app);
        action();
        if (std::fflush(stdout) != 0) fail_system("standard output", "write");
        return 0;
    } catch (CLI::Success const& request) {
        return app.exit(request);
    } catch (CLI::ParseError const& problem) {
        return complain(problem, exit_code(cause::usage));
    } catch (error const& problem) {
        bool const by_signal = problem.why() == cause::interrupted && signal_guard::caught() != 0;
        return complain(problem, by_signal ? 128 + signal_guard::caught() : exit_code(problem.why()));
    } catch (std::exception const& problem) {
        return complain(problem, 1);
    }
}

} // namespace penstock::detail
