// A catalog of three source tables, and the command line through which a platform lists, reads and loads them:
//
//     upload list
//     upload fields parking --as postgres
//     upload load warehouse.db --set parking_url=URL --set hr_database=URL --rejects rejects.csv
//
// Without arguments it runs upload/demo.py, which stands in for the parking service and the staff database.

#include <penstock/http.hpp>
#include <penstock/job.hpp>
#include <penstock/json.hpp>
#include <penstock/postgres.hpp>
#include <penstock/sqlite.hpp>
#include <penstock/xlsx.hpp>

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <optional>
#include <string>
#include <tuple>

namespace ps = penstock;
using ps::col;
using ps::field;

namespace {

ps::date yesterday(ps::zone const& where) {
    using namespace std::chrono;
    auto const now =
        ps::instant::from_micros(duration_cast<microseconds>(system_clock::now().time_since_epoch()).count());
    return ps::date::from_days(floor<days>(microseconds(where.local(now).micros())).count() - 1);
}

// The service sends its ids as text, and its times as the clocks in the car parks show them.
struct parking_records {
    using row_type =
        ps::row<field<"id", std::int64_t>, field<"lot_id", std::int32_t>, field<"plate", std::string>,
                field<"entered", ps::instant>, field<"left", std::optional<ps::instant>>, field<"fee", ps::decimal<2>>>;
    static constexpr auto about = "One day's parking records, from the operator's API";

    static auto needs() { return std::array{"parking_url", "timezone"}; }
    static ps::settings defaults() { return {{"day", "yesterday"}}; }
    static auto rules() { return col<"left"> >= col<"entered">; }

    static auto read(ps::settings const& given) {
        std::string const day = given["day"] == "yesterday" ? ps::to_text(yesterday(given["timezone"])) : given["day"];
        ps::http const api(given["parking_url"], {.paging = ps::by_next_url("next"), .query = {{"date", day}}});
        return ps::json(api, {.records = "records", .timezone = given["timezone"]});
    }
};

struct employees {
    using row_type = ps::row<field<"empno", std::int32_t>, field<"ename", std::string>, field<"job", std::string>,
                             field<"hiredate", ps::date>, field<"sal", ps::decimal<2>>,
                             field<"comm", std::optional<ps::decimal<2>>>>;
    static constexpr auto about = "Clerks and analysts, from the staff database";

    static auto needs() { return std::array{"hr_database"}; }
    static auto rules() {
        return std::tuple(ps::satisfies<"ename">([](std::string_view name) { return !name.empty(); }), col<"sal"> > 0);
    }

    static auto read(ps::settings const& given) { return ps::database(given["hr_database"]).table("emp"); }
};

struct parking_lots {
    using row_type = ps::row<field<"lot_id", std::int32_t>, field<"name", std::string>, field<"spaces", std::int32_t>,
                             field<"inspected", ps::instant>>;
    static constexpr auto about = "The car parks, from a spreadsheet";

    static auto needs() { return std::array{"path", "timezone"}; }

    static auto read(ps::settings const& given) { return ps::xlsx(given["path"], {.timezone = given["timezone"]}); }
};

} // namespace

int main(int argc, char** argv) try {
    if (argc == 1) {
        ::execlp("python3", "python3", "-B", EXAMPLES_DIR "/upload/demo.py", argv[0], nullptr);
        std::perror("python3");
        return 1;
    }
    ps::catalog tables("upload", {{"timezone", "GMT+08"}});
    tables.add("parking", parking_records{});
    tables.add("employees", employees{}, {}, "empno < 7800 and job in ('CLERK', 'ANALYST')");
    auto const lots = tables.add("lots", parking_lots{}, {{"path", EXAMPLES_DIR "/upload/lots.xlsx"}});
    lots.add_rules(ps::unique<"lot_id">);
    return ps::main(tables, argc, argv);
} catch (std::exception const& problem) {
    std::fprintf(stderr, "upload: %s\n", problem.what());
    return 1;
}
