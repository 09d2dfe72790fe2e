#include "support/test.hpp"

#include <penstock/stages/concat.hpp>
#include <penstock/stages/join.hpp>
#include <penstock/stages/tee.hpp>

namespace branching_with_joins {
using namespace test;

using item = row<field<"k", string>, field<"n", int64_t>>;

string const sample = "k,n\na,1\nb,2\na,3\n";

vector<ps::run_options> in_memory_and_spilling() {
    vector<ps::run_options> ways = schedules();
    ways.push_back({.memory_limit = 1, .morsel_size = 1, .threads = 2});
    return ways;
}

auto with_totals(ps::pipeline<item> const& rows) {
    return ps::join(rows | ps::group_by(ps::by<"k">, ps::as<"all">(ps::sum<"n">)), ps::on<"k">);
}

TEST_CASE("a pipeline on both sides of a join is computed once") {
    int calls = 0;
    ps::pipeline<item> const rows = from_csv<item>(sample) | ps::filter([&](item const&) { return ++calls > 0; });
    for (auto const& options : in_memory_and_spilling()) {
        calls = 0;
        CHECK(to_csv(rows | with_totals(rows), options) == "k,n,all\na,1,4\nb,2,2\na,3,4\n");
        CHECK(calls == 3);
    }
}

TEST_CASE("a join runs after concat, after tee and in a branch") {
    string joined;
    auto const rows = ps::concat(from_csv<item>(sample), from_csv<item>("k,n\nb,7\n"));
    auto const forked = rows | ps::tee(with_totals(rows) | ps::write(ps::csv(ps::to_memory(joined))));
    auto const fresh = ps::concat(from_csv<item>(sample), from_csv<item>(sample), from_csv<item>("k,n\nb,x\n"));
    for (auto const& options : in_memory_and_spilling()) {
        joined.clear();
        CHECK(to_csv(forked | with_totals(rows), options) == "k,n,all\na,1,4\nb,2,9\na,3,4\nb,7,9\n");
        CHECK(joined == "k,n,all\na,1,4\nb,2,9\na,3,4\nb,7,9\n");
        CHECK(to_csv(fresh | ps::take(4) | with_totals(rows), options) == "k,n,all\na,1,4\nb,2,9\na,3,4\na,1,4\n");
    }
}

} // namespace branching_with_joins
