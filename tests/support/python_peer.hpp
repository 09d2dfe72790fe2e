#pragma once

#include "test.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>

namespace test {

/// A Python program that runs servers for a test and answers its questions. It ends when its input closes.
class python_peer {
public:
    /// `script` lies under the tests folder, and can import from support/.
    explicit python_peer(string const& script) {
        std::array<int, 2> ends{};
        REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
        socket_ = ps::detail::descriptor(ends[0]);
        ps::detail::descriptor const theirs(ends[1]);
        posix_spawn_file_actions_t actions;
        ::posix_spawn_file_actions_init(&actions);
        for (int const stream : {0, 1}) ::posix_spawn_file_actions_adddup2(&actions, theirs.get(), stream);
        std::array<string, 5> words{PYTHON, "-B", TESTS_DIR "/" + script, "PYTHONPATH=" TESTS_DIR "/support",
                                    "PATH=/usr/bin:/bin"};
        std::array<char*, 4> const arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
        std::array<char*, 3> const environment{words[3].data(), words[4].data(), nullptr};
        int const code =
            ::posix_spawn(&process_, arguments[0], &actions, nullptr, arguments.data(), environment.data());
        ::posix_spawn_file_actions_destroy(&actions);
        REQUIRE(code == 0);
    }
    python_peer(python_peer const&) = delete;
    python_peer& operator=(python_peer const&) = delete;
    ~python_peer() {
        ::shutdown(socket_.get(), SHUT_WR);
        ::waitpid(process_, nullptr, 0);
    }

    /// Calls the method that the first word names, with the others.
    string ask(vector<string> const& words) const {
        ps::buffer<char> line;
        for (string const& word : words) {
            ps::detail::append_base64(line, word);
            line.push_back(' ');
        }
        line.back() = '\n';
        ps::detail::write_all(socket_.get(), line.text(), "python");
        for (line.clear(); !line.text().ends_with('\n');) {
            char* const end = line.room(1 << 16);
            auto const count = ::read(socket_.get(), end, 1 << 16);
            if (count <= 0) throw std::runtime_error("the Python peer has stopped");
            line.end_at(end + count);
        }
        string answer(line.size(), '\0');
        char const* const end = ps::detail::read_base64(ps::detail::trimmed(line.text()), answer.data());
        return answer.substr(0, static_cast<std::size_t>(end - answer.data()));
    }

private:
    ps::detail::descriptor socket_;
    pid_t process_ = 0;
};

} // namespace test
