#pragma once

#include <penstock/connectors/sql/connection.hpp>

#include <array>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <utility>

// Where databases are, and how a run reaches them.
namespace penstock::detail {

using sql_opener = std::function<std::unique_ptr<sql_connection>(sql_access)>;

struct sql_address {
    std::string name; ///< For plans and messages, so it holds no secret.
    /// Equal for two addresses of one database, as far as they show it. It is asked in each run.
    std::function<std::string()> key;
    sql_opener open;
    /// For a file, whether it is there; the first write makes it. A server has none.
    std::function<bool()> file_exists{};

    bool exists() const { return !file_exists || file_exists(); }

    /// A connection that follows `stop`, as does the wait for it.
    std::unique_ptr<sql_connection> connect(sql_access access, cancellation const& stop = {}) const {
        auto connection = stop.is_watched() && !file_exists ? open_aside(access, stop) : open(access);
        connection->follow(stop);
        return connection;
    }

private:
    /// No driver can break off looking up a host and connecting, so a thread does that. If nobody waits for it any
    /// longer, it ends at the driver's own time limit, and closes what it has opened.
    std::unique_ptr<sql_connection> open_aside(sql_access access, cancellation const& stop) const {
        std::packaged_task<std::unique_ptr<sql_connection>(sql_access)> task(open);
        auto opened = task.get_future();
        std::thread thread(std::move(task), access);
        while (opened.wait_for(patience) != std::future_status::ready) {
            if (!stop.requested()) continue;
            thread.detach();
            stop.check();
        }
        thread.join();
        return opened.get();
    }
};

using url_reader = sql_address (*)(std::string const&, database_options const&);

/// One for each `sql_driver` whose header the program includes.
inline constinit std::array<url_reader, 4> sql_drivers{};

inline bool register_driver(sql_driver driver, url_reader reader) {
    sql_drivers[static_cast<std::size_t>(driver)] = reader;
    return true;
}

} // namespace penstock::detail
