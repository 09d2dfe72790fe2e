#include "child.hpp"
#include "connectors/http/web.hpp"
#include "targets.hpp"

#include <penstock/mail.hpp>

#include <netinet/in.h>

#if defined(__SANITIZE_THREAD__)
#define UNDER_THREAD_SANITIZER
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UNDER_THREAD_SANITIZER
#endif
#endif

namespace test::faults::interrupts {

using namespace std::chrono_literals;

string const rolled_back = "the run was interrupted, and no output was changed";

/// The error of a run that would wait for most of a minute or longer, and is interrupted.
string interrupted(ps::task const& job, std::function<bool()> const& is_ready = [] { return true; }) {
    ps::monitor const watch;
    clock::time_point asked;
    std::thread interrupter([&] {
        while (!is_ready()) std::this_thread::sleep_for(5ms);
        std::this_thread::sleep_for(200ms);
        asked = clock::now();
        watch.interrupt();
    });
    string const said = error_of([&] { return job.run({.threads = 2, .watch = watch}); });
    interrupter.join();
    return clock::now() - asked < 10s ? said : "too late";
}

ps::task into(ps::any_sink const& sink, ps::pipeline<item> const& rows = edition(2)) { return rows | ps::write(sink); }

TEST_CASE("an interrupt ends a run that waits for a script, a server or a pipe") {
    target const out("csv");
    ps::command const sleeper{"sleep", "50"};
    REQUIRE(::mkfifo((out.files() / "fifo").c_str(), 0600) == 0);
    web::play({"hang"});
    for (ps::pipeline<item> const& rows : vector<ps::pipeline<item>>{
             ps::extract<item>(ps::script(sleeper)),
             edition(2) | ps::script<item>(sleeper),
             edition(2) | ps::script<item>(sleeper, {.rows_per_process = 100}),
             ps::extract<item>(ps::csv(web::at("/"))),
             ps::extract<item>(ps::csv(out.files() / "fifo")),
         }) {
        CAPTURE(rows.plan());
        CHECK(interrupted(out.replace_by(rows)) == rolled_back);
    }
    CHECK(interrupted(into(ps::csv(out.files() / "fifo"))) == rolled_back);
    ps::detail::pipe_ends const unread("the pipe");
    CHECK(interrupted(into(ps::csv(fmt::format("/dev/fd/{}", unread.writing.get())),
                           items("1," + string(1 << 20, 'x') + '\n'))) == rolled_back);
    CHECK(out.holds() == 1);
}

TEST_CASE("an interrupt ends a run that waits for a query") {
    target const out("csv");
    vector<std::pair<string, string>> const queries{
        {"sqlite", "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT max(n) id, '' name FROM c"},
        {"postgres", "SELECT 1 AS id, pg_sleep(50) AS name"},
#ifndef UNDER_THREAD_SANITIZER
        // To cancel, this driver unlocks a mutex that another thread holds, which that sanitizer reports.
        {"mariadb", "SELECT 1 AS id, SLEEP(50) AS name"},
#endif
    };
    for (auto const& [product, query] : queries) {
        CAPTURE(product);
        fresh const shop(product);
        load("1,a\n", shop.db.table("t"));
        CHECK(interrupted(out.replace_by(ps::extract<item>(shop.db.query(query)))) == rolled_back);
    }
    CHECK(out.holds() == 1);
}

TEST_CASE("an interrupt ends a run that waits to connect") {
    target const out("csv");
    for (string const scheme : {"postgresql", "mariadb"}) {
        // The system takes connections for it, and nobody answers them.
        ps::detail::descriptor const silent(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
        sockaddr_in where{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
        auto* const address = reinterpret_cast<sockaddr*>(&where);
        socklen_t size = sizeof where;
        REQUIRE((::bind(silent.get(), address, size) == 0 && ::listen(silent.get(), 8) == 0 &&
                 ::getsockname(silent.get(), address, &size) == 0));
        ps::database const shop(fmt::format("{}://me@127.0.0.1:{}/shop", scheme, ntohs(where.sin_port)));
        CAPTURE(scheme);
        CHECK(interrupted(out.replace_by(ps::extract<item>(shop.table("t")))) == rolled_back);
        CHECK(interrupted(into(shop.table("t", ps::append))) == rolled_back);
    }
    CHECK(out.holds() == 1);
}

TEST_CASE("an interrupt ends a run that waits for a lock, or for a server to take its rows") {
    for (string const product : {"sqlite", "postgres"}) {
        CAPTURE(product);
        fresh const shop(product);
        load("1,a\n", shop.db.table("t"));
        ps::database const patient(shop.url);
        auto holder = shop.db.address()->connect(ps::detail::sql_access::write);
        holder->begin();
        holder->run("DELETE FROM t");
        CHECK(interrupted(into(patient.table("t", ps::replace))) == rolled_back);
        if (product == "postgres") {
            holder->run("LOCK TABLE t");
            CHECK(interrupted(into(ps::csv(shop.files / "out"), ps::extract<item>(patient.table("t")))) == rolled_back);
            holder.reset();
            shop.db.execute("ALTER TABLE t ADD slow text DEFAULT NULL");
            shop.db.execute("ALTER TABLE t ALTER slow SET DEFAULT pg_sleep(50)");
            auto const wide = items("1,a\n2," + string(8 << 20, 'x') + '\n');
            CHECK(interrupted(into(patient.table("t", ps::append), wide)) == rolled_back);
        }
        holder.reset();
        CHECK(shop.items() == "1,a");
    }
}

TEST_CASE("an interrupt after the commit ends the deliveries, and says how far they got") {
    web::play({"hang"});
    // An HTTP server never greets, so to a mail client it is one that hangs.
    string const silent = "smtp" + web::mock().home.substr(4);
    ps::mail const mail({.from = "a@example.com", .server = silent, .to = {"b@example.com"}});
    for (ps::any_sink const& slow :
         vector<ps::any_sink>{ps::csv(web::at("/")), ps::script({"sleep", "50"}), ps::csv(mail.attachment("a.csv"))}) {
        folder const dir;
        ps::any_sink const file = ps::csv(dir / "out");
        ps::any_sink const last = ps::script({"touch", dir / "sent"});
        CHECK_THAT(
            interrupted(edition(2) | ps::write(file, slow, last), [&] { return std::filesystem::exists(dir / "out"); }),
            has("committed but not delivered: ") && has("it was interrupted, and may have arrived") &&
                has("; script(touch): the run was interrupted before it was sent"));
        CHECK(dir.listing() == "out");
    }
}

} // namespace test::faults::interrupts
