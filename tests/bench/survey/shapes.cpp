// The two main jobs on inputs of other shapes. Here DIR is the input itself: a path, a glob, or - for a pipe.

#include "sales.hpp"

#include <utility>

namespace bench {
namespace {

auto csv_at(std::string const& in) { return ps::csv(in == "-" ? ps::place(ps::standard_input) : ps::place(in)); }

ps::task rewrite(std::string const& in, std::string const& out) {
    return ps::extract<whole_sale<ps::timestamp>>(csv_at(in)) | valid() | ps::derive<"boxes">(col<"quantity"> * 2) |
           ps::write(ps::csv(out));
}

using std::optional;
using sparse_sale = ps::row<field<"order id", optional<std::int64_t>>, field<"sku", optional<std::string>>,
                            field<"quantity", optional<std::int64_t>>, field<"unit price", optional<double>>,
                            field<"date", optional<ps::timestamp>>, field<"note", optional<std::string>>>;

template <std::size_t I>
constexpr char wide_name[] = {'c', '0' + I / 100, '0' + I / 10 % 10, '0' + I % 10, 0};
template <std::size_t... Is>
auto wide_row(std::index_sequence<Is...>)
    -> ps::row<field<wide_name<Is>, std::conditional_t<Is % 3 == 0, std::int64_t,
                                                       std::conditional_t<Is % 3 == 1, double, std::string>>>...>;
using wide = decltype(wide_row(std::make_index_sequence<200>{}));

bool const shapes_added =
    add("pivot",
        [](text in, text out) {
            (ps::extract<pivot_input>(csv_at(in)) | report(out)).run({.bad_rows = ps::discard});
        }) &&
    add("rewrite", [](text in, text out) { rewrite(in, out).run({.bad_rows = ps::discard}); }) &&
    add("divert",
        [](text in, text out) { rewrite(in, out).run({.bad_rows = ps::divert(ps::csv(out + ".rejects"))}); }) &&
    add("sparse", [](text in, text out) { (ps::extract<sparse_sale>(csv_at(in)) | ps::write(ps::csv(out))).run(); }) &&
    add("untyped", [](text in, text out) { (ps::extract<ps::untyped>(csv_at(in)) | ps::write(ps::csv(out))).run(); }) &&
    add("wide", [](text in, text out) {
        (ps::extract<wide>(csv_at(in)) | ps::derive<"sum">(col<"c000"> + col<"c198">) | ps::write(ps::csv(out))).run();
    });

} // namespace
} // namespace bench
