#include "web.hpp"

namespace test::web::posting {

string post(ps::any_sink const& target, string const& csv = "n\n1\n2\n3\n4\n5\n", ps::run_options const& options = {}) {
    return tidied(error_of([&] { (from_csv<number>(csv) | ps::write(target)).run(options); }));
}

TEST_CASE("a whole output is one request") {
    play({reply(201)});
    CHECK(post(ps::csv(at("/in", {.bearer = "t", .query = {{"day", 3}}})), "n\n-1\n") == "no error");
    CHECK(post(ps::csv(at("/in", {.method = "PUT"})), "n\n") == "no error");
    CHECK(seen({"Authorization", "Content-Type"}) ==
          "home POST /in?day=3 Bearer t text/csv n\n-1\n\nhome PUT /in text/csv n\n\n");
}

TEST_CASE("each batch is a whole document, at any schedule") {
    for (ps::run_options const& schedule : schedules()) {
        play({reply(202)});
        CHECK(post(ps::batches(2, ps::csv(), at("/")), "n\n1\n2\n3\n4\n5\n", schedule) == "no error");
        CHECK(post(ps::batches(2, ps::csv(), at("/")), "n\n6\n7\n", schedule) == "no error");
        CHECK(post(ps::batches(2, ps::csv(), at("/")), "n\n", schedule) == "no error");
        CHECK(seen({"Content-Type"}) == "home POST / text/csv n\n1\n2\n\nhome POST / text/csv n\n3\n4\n\n"
                                        "home POST / text/csv n\n5\n\nhome POST / text/csv n\n6\n7\n\n");
    }
}

TEST_CASE("batches that do not fit in memory arrive whole") {
    string csv = "n\n";
    string expected;
    for (int64_t i = 0; i < 70'000; ++i) {
        string const line = std::to_string(1'000'000'000'000'000'000 + i) + '\n';
        csv += line;
        expected += (i == 0 ? "home POST / n\n" : i % 30'000 == 0 ? "\nhome POST / n\n" : "") + line;
    }
    play({reply(204)});
    CHECK(post(ps::batches(30'000, ps::csv(), at("/")), csv, {.threads = 3}) == "no error");
    CHECK((seen() == expected + '\n'));
}

TEST_CASE("a run that fails posts nothing") {
    play({reply(200)});
    CHECK_THAT(post(ps::batches(1, ps::csv(), at("/")), "n\n1\n2\nx\n", {.morsel_size = 1}), has("in.csv:4"));
    CHECK_THAT(post(ps::batches(2, ps::csv(ps::csv_options{.null_tokens = {"4"}}), at("/"))),
               has("in.csv:5") && has(".null_tokens"));
    CHECK_THAT(post(ps::batches(0, ps::csv(), at("/"))), has("at least one row"));
    CHECK_THAT(post(ps::batches(2, ps::csv(), at("/", {.method = "PUT"}))), has("replace the one before"));
    CHECK_THAT(post(ps::csv(at("/", {.method = "GET"}))), has("cannot carry rows"));
    CHECK_THAT(post(ps::csv(at("/", {.body = "x"}))), has("for a source"));
    CHECK(seen().empty());
}

TEST_CASE("a POST is not repeated without an idempotency key") {
    for (string const& failure :
         {reply(503), string("drop"), reply(302, "Location: /b"), reply(303, "Location: /b"), reply(207)}) {
        play({reply(200), failure, reply(200)});
        CHECK_THAT(post(ps::batches(2, ps::csv(), at("/"))),
                   has("committed but not delivered: home/: ") && has("batch 2 of 3"));
        CHECK(seen() == "home POST / n\n1\n2\n\nhome POST / n\n3\n4\n\n");
    }
    CHECK_THAT(post(ps::csv(at(mock().peer.ask({"closed_port"})))), has("(try 5)"));
}

TEST_CASE("each batch has its own idempotency key, which its retries keep") {
    play({reply(200), "drop", reply(503), reply(200)});
    ps::any_sink const target = ps::batches(3, ps::csv(), at("/", {.idempotency_header = "Idempotency-Key"}));
    CHECK(post(target) == "no error");
    CHECK(post(target, "n\n6\n") == "no error");
    CHECK(mock().peer.ask({"header_pattern", "Idempotency-Key"}) == "0 1 1 1 4");
    CHECK(seen() == "home POST / n\n1\n2\n3\n\nhome POST / n\n4\n5\n\nhome POST / n\n4\n5\n\nhome POST / n\n4\n5\n\n"
                    "home POST / n\n6\n\n");
}

TEST_CASE("the user may refuse the answer to a post, and files are committed all the same") {
    folder const files;
    auto const check = [](ps::http_response const& answer) { throw std::runtime_error(answer.body); };
    play({ok("2 rows refused")});
    ps::run_options const posting_rejects{.bad_rows = ps::divert(ps::csv(at("/", {.inspect = check})))};
    CHECK(post(ps::csv(files / "out.csv"), "n\n1\nx\n", posting_rejects) ==
          "committed but not delivered: 2 rows refused");
    CHECK_THAT(seen(), has("in.csv,3"));
    CHECK(contents(files / "out.csv") == "n\n1\n");
}

} // namespace test::web::posting
