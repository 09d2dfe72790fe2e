#include "web.hpp"

namespace test::web::paging {

TEST_CASE("a server's cap on the page size loses no rows") {
    ps::numbered_paging_options const counted{.count_rows = ps::rows_in(ps::csv())};
    for (ps::run_options const& schedule : schedules()) {
        play({"capped csv"});
        for (ps::http_paging const& paging : {ps::by_offset(0, counted), ps::by_page(1, counted)})
            CHECK(outcome(ps::extract<number>(ps::csv(at("/", {.paging = paging, .query = {{"limit", 5}}}))),
                          schedule) == "1 2 3 4 5 6 7");
        CHECK(seen() == "home GET /?limit=5&offset=0\nhome GET /?limit=5&offset=3\nhome GET /?limit=5&offset=6\n"
                        "home GET /?limit=5&offset=7\nhome GET /?limit=5&page=1\nhome GET /?limit=5&page=2\n"
                        "home GET /?limit=5&page=3\nhome GET /?limit=5&page=4\n");
    }
}

struct json_paging {
    ps::http_paging paging;
    vector<string> bodies;
    string asked;
    string problem = "no error";
};

TEST_CASE("paging by the fields of a response ends where it should, or says why not") {
    for (json_paging const& each : vector<json_paging>{
             {ps::by_page(0, {.more = "more"}), {R"({"rows":[1],"more":false})"}, "?page=0"},
             {ps::by_offset(0, {.more = "more"}), {R"({"rows":[1],"more":false})"}, "?offset=0"},
             {ps::by_cursor("next", {.more = "more"}), {R"({"rows":[1],"more":false,"next":"k"})"}, ""},
             {ps::by_page(1, {.parameter = "p[n]"}), {"[1]", "[2]", "[]"}, "?p%5Bn%5D=1?p%5Bn%5D=2?p%5Bn%5D=3"},
             {ps::by_page(0, {.total = "of"}), {R"({"a":1,"of":2})", R"({"a":2,"of":"2"})"}, "?page=0?page=1"},
             {ps::by_offset(1, {.records = "r", .total = "of"}),
              {R"({"r":[1,2],"of":3})", R"({"r":[3],"of":3})"},
              "?offset=1?offset=3"},
             {ps::by_offset(0, {.records = "r"}), {R"({"r":[[1,2]]})", R"({"r":[]})"}, "?offset=0?offset=1"},
             {ps::by_offset(0), {"[1]", ""}, "?offset=0?offset=1"},
             {ps::by_cursor("m.next"),
              {R"({"m":{"next":"a+b="}})", R"({"m":{"next":7}})", R"({"m":{}})"},
              "?cursor=a%2Bb%3D?cursor=7"},
             {ps::by_cursor("next"), {R"({"next":null})"}, ""},
             {ps::by_cursor("next"), {R"({"next":""})"}, ""},
             {ps::by_cursor("next", {.may_be_absent = true}), {"{}"}, ""},
             {ps::by_cursor("next", {.records = "rows"}), {R"({"rows":[],"next":"k"})"}, "?cursor=k"},
             {ps::by_next_url("@odata.nextLink"), {R"({"@odata.nextLink":"\/?s=1"})", "{}"}, "?s=1"},

             {ps::by_cursor("next"),
              {R"({"rows":[],"next":"k"})"},
              "?cursor=k",
              "page 2 of home/: it leads to a page that was already read"},
             {ps::by_cursor("next", {.records = "rows"}), {R"({"rows":[1],"next":"k"})"}, "?cursor=k", "already read"},
             {ps::by_next_url("next"), {R"({"next":"?b"})", R"({"next":"/"})"}, "?b", "already read"},
             {ps::by_cursor("nxet"), {R"({"next":"k"})"}, "", "no field \"nxet\""},
             {ps::by_cursor("next"), {R"({"next":"k"})", ""}, "?cursor=k", "not a JSON object"},
             {ps::by_cursor("next", {.more = "more"}), {R"({"more":true,"next":null})"}, "", "says that there is more"},
             {ps::by_page(1), {"[1]"}, "?page=1?page=2", "ignores the paging .parameter"},
             {ps::by_page(1), {R"({"errors":[],"data":{"rows":[1]}})"}, "?page=1", "paging's .records"},
             {ps::by_page(1, {.more = "more"}), {"{}"}, "?page=1", ".more field \"more\" is missing"},
             {ps::by_page(1, {.total = "of"}),
              {R"({"of":-1})"},
              "?page=1",
              ".total field is missing or not a whole number"},
             {ps::by_offset(0, {.records = "r", .total = "of"}), {R"({"r":[],"of":3})"}, "?offset=0", "it has no rows"},
         }) {
        vector<string> replies(each.bodies.size());
        std::ranges::transform(each.bodies, replies.begin(), [](string const& body) { return ok(body); });
        play(replies);
        INFO(each.bodies[0]);
        CHECK_THAT(tidied(error_of([&] { return ps::responses(at("/", {.paging = each.paging})).run(); })),
                   has(each.problem));
        string queries;
        std::istringstream requests(seen());
        for (string line; std::getline(requests, line);) queries += line.substr(string("home GET /").size());
        CHECK(queries == each.asked);
    }
}

TEST_CASE("the next link is found in any Link header") {
    for (auto const& [header, path] : vector<std::pair<string, string>>{
             {R"(</p?a=1,2;3>; rel="next")", "/p?a=1,2;3"},
             {R"(</no>; rel="prev", </yes%2F?k=%2B>;REL=Next)", "/yes%2F?k=%2B"},
             {R"(</no>; title="a, \"b\"; rel=next", <?page=2> ; rel = "last next")", "/dir/rows?page=2"},
             {"</no>; rel=nextish\r\nLink: <more>; rel=next", "/dir/more"},
         }) {
        play({ok("n\n1\n", "Link: " + header), ok("n\n2\n", "Link: </no>; rel=first")});
        CHECK(read_csv(at("/dir/rows?page=1", {.paging = ps::by_link_header()})) == "1 2");
        CHECK(seen() == "home GET /dir/rows?page=1\nhome GET " + path + "\n");
    }
    play({ok("n\n1\n", "Link: /2; rel=next")});
    CHECK_THAT(read_csv(at("/", {.paging = ps::by_link_header()})), has("page 1 of home/: its Link header"));
}

TEST_CASE("paging of your own changes the body, and pages are limited") {
    ps::http_paging const endless{.next = [](ps::http_response const& page, ps::http_request& request) {
        request.body = fmt::format("after {}", page.page);
        return true;
    }};
    play({ok("n\n1\n")});
    CHECK(read_csv(at("/", {.body = "start", .max_pages = 3, .paging = endless})) ==
          "home/: there are more pages than the .max_pages of 3");
    CHECK(seen() == "home POST / start\nhome POST / after 1\nhome POST / after 2\n");
}

TEST_CASE("a bad row is located in its page") {
    play({ok("n\n1\n", "Link: </2?token=t>; rel=next"), ok("n\n2\nx\n")});
    CHECK_THAT(read_csv(at("/rows", {.paging = ps::by_link_header()})), has("page 2 of home/rows:3: column \"n\""));
}

TEST_CASE("fields of a JSON response are found by path") {
    ps::http_response const response{
        .body = "\xEF\xBB\xBF {\"a\": {\"b\": 1, \"c\" : {\"d\" : \"x\\u00e9\" } }, \"a.b\": 2 , \"none\": null,"
                "\"big\": 123456789012345678901234567890, \"list\": [1, 2], \"\": 0}\n"};
    for (auto const& [path, value] : vector<std::pair<string, string>>{{"a.b", "2"},
                                                                       {"a.c.d", "xé"},
                                                                       {"big", "123456789012345678901234567890"},
                                                                       {"list", "[1, 2]"},
                                                                       {"list.x", "none"},
                                                                       {"none", "none"},
                                                                       {"none.x", "none"},
                                                                       {"ab", "none"}})
        CHECK(response.json_field(path).value_or("none") == value);
    for (string const body : {"{\"a\": [1", "{\"a\": \"x", "{\"b\": 1 \"a\": 2}", "{"})
        CHECK_THAT(error_of([&] { return ps::http_response{.body = body}.json_field("a"); }), has("not valid JSON"));
}

} // namespace test::web::paging
