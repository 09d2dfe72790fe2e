#include "web.hpp"

#include <penstock/json.hpp>

namespace test::web::json_apis {

ps::pipeline<number> rows_at(string const& records, ps::http_options const& options) {
    return ps::extract<number>(ps::json(at("/", options), {.records = records}));
}

TEST_CASE("capped JSON pages give every row, at any schedule") {
    for (auto const& [paging, requests] : vector<std::pair<ps::http_paging, int>>{
             {ps::by_offset(0, {.records = "data.rows"}), 4},
             {ps::by_offset(0, {.records = "data.rows", .total = "total"}), 3},
             {ps::by_page(1, {.records = "data.rows"}), 4},
             {ps::by_page(1, {.total = "pages"}), 3},
         }) {
        for (ps::run_options const& schedule : schedules()) {
            play({"capped json"});
            CHECK(outcome(rows_at("data.rows", {.paging = paging, .query = {{"limit", 5}}}), schedule) ==
                  "1 2 3 4 5 6 7");
            CHECK(std::ranges::count(seen(), '\n') == requests);
        }
    }
}

TEST_CASE("the last JSON page may say so or carry a cursor, but null is no empty page") {
    play({ok(R"({"rows":[{"n":1}],"more":false})")});
    CHECK(outcome(rows_at("rows", {.paging = ps::by_page(1, {.more = "more"})})) == "1");
    CHECK(seen() == "home GET /?page=1\n");

    play({ok(R"({"rows":[],"next":"j"})"), ok(R"({"next":"k","rows":[{"n":1},{"n":2}]})"),
          ok(R"({"rows":[],"next":"k"})")});
    CHECK(outcome(rows_at("rows", {.paging = ps::by_cursor("next", {.records = "rows"})})) == "1 2");
    CHECK(seen() == "home GET /\nhome GET /?cursor=j\nhome GET /?cursor=k\n");

    play({ok(R"({"rows":[{"n":1}]})"), ok(R"({"rows":null})")});
    CHECK(outcome(rows_at("rows", {.paging = ps::by_offset(0, {.records = "rows"})})) ==
          "page 2 of home/: \"rows\" is not a JSON array: name the rows with the paging's .records, or give it "
          ".count_rows");

    play({ok("[]")});
    CHECK(outcome(rows_at("", {.paging = ps::by_page(1)})).empty());
}

TEST_CASE("an error in place of a later page does not pass for the last one") {
    for (string const body : {R"({"error":"quota"})", R"({"rows":[{"n":2}],"ne)", "<html>down</html>"}) {
        play({ok(R"({"rows":[{"n":1}],"next":"/2"})"), ok(body)});
        CHECK_THAT(outcome(rows_at("rows", {.paging = ps::by_next_url("next")})), has("page 2 of home/"));
    }
}

TEST_CASE("JSON Lines pages are counted by their format") {
    play({ok("{\"n\":1}\n{\"n\":2}\n"), ok("{\"n\":3}"), ok("")});
    ps::http_paging const paging = ps::by_offset(0, {.count_rows = ps::rows_in(ps::jsonl())});
    CHECK(outcome(ps::extract<number>(ps::jsonl(at("/", {.paging = paging})))) == "1 2 3");
    CHECK(seen() == "home GET /?offset=0\nhome GET /?offset=2\nhome GET /?offset=3\n");
}

TEST_CASE("each JSON batch is a whole document") {
    for (ps::run_options const& schedule : schedules()) {
        play({reply(200)});
        auto const format = ps::json(ps::json_options{.records = "rows"});
        (from_csv<number>("n\n1\n2\n3\n") | ps::write(ps::batches(2, format, at("/")))).run(schedule);
        string sent = seen({"Content-Type"});
        std::erase_if(sent, ps::detail::is_space);
        CHECK(sent == R"(homePOST/application/json{"rows":[{"n":1},{"n":2}]})"
                      R"(homePOST/application/json{"rows":[{"n":3}]})");
    }
}

} // namespace test::web::json_apis
