#pragma once

#include <penstock/connectors/script/options.hpp>
#include <penstock/io/process.hpp>
#include <penstock/io/scratch_folder.hpp>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace penstock::detail {

/// A command's words during one run. Inline text is alone in a private folder, since interpreters load modules
/// from beside a script.
class command_line {
public:
    explicit command_line(command const& program) : words_(program.words_) {
        if (!program.text_) return;
        std::string const path = folder_.emplace().path() + "/script";
        descriptor const file(::open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600));
        if (!file) fail_system(path, "create");
        write_all(file.get(), *program.text_, path);
        words_.insert(words_.begin() + static_cast<std::ptrdiff_t>(program.text_position_), path);
    }

    std::vector<std::string> const& words() const { return words_; }

private:
    std::vector<std::string> words_;
    std::optional<scratch_folder> folder_;
};

inline launch launch_as(std::string shown, command_line const& line, script_options const& options) {
    return {std::move(shown),    line.words(),    options.directory,
            options.environment, options.timeout, options.echo_errors};
}

} // namespace penstock::detail
