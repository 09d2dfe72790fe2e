// With PENSTOCK_PREBUILT, this is the one unit that compiles the core's entry points.

#include <penstock/penstock.hpp>
#include <penstock/runtime/runtime.hpp>

namespace penstock::detail {

template decltype(comparison_plan<>) comparison_plan<>;
template decltype(concat_plan<>) concat_plan<>;
template decltype(conversion_to<>) conversion_to<>;
template decltype(distinct_plan<>) distinct_plan<>;
template decltype(expect_plan<>) expect_plan<>;
template decltype(files_at<>) files_at<>;
template decltype(group_by_plan<>) group_by_plan<>;
template decltype(join_plan<>) join_plan<>;
template decltype(make_seen_keys<>) make_seen_keys<>;
template decltype(open_rows<>) open_rows<>;
template decltype(open_script_sink<>) open_script_sink<>;
template decltype(output_of_script<>) output_of_script<>;
template decltype(parsing_plan<>) parsing_plan<>;
template decltype(partition_plan<>) partition_plan<>;
template decltype(pattern_test_of<>) pattern_test_of<>;
template decltype(pivot_plan<>) pivot_plan<>;
template decltype(printing_sink<>) printing_sink<>;
template decltype(read_place<>) read_place<>;
template decltype(rendering_plan<>) rendering_plan<>;
template decltype(route_plan<>) route_plan<>;
template decltype(run_plan<>) run_plan<>;
template decltype(script_plan<>) script_plan<>;
template decltype(segment_plan<>) segment_plan<>;
template decltype(sink_plan<>) sink_plan<>;
template decltype(skip_plan<>) skip_plan<>;
template decltype(sort_plan<>) sort_plan<>;
template decltype(source_plan<>) source_plan<>;
template decltype(standard_place<>) standard_place<>;
template decltype(tee_plan<>) tee_plan<>;
template decltype(text_of<>) text_of<>;
template decltype(text_of_row<>) text_of_row<>;
template decltype(window_plan<>) window_plan<>;
template decltype(write_place<>) write_place<>;
template std::unique_ptr<reader> open_format(type_tag<csv_reader>, place const& where, csv_options const& options,
                                             read_context const& run);
template std::unique_ptr<writer> open_format(type_tag<csv_writer>, place const& where, csv_options const& options,
                                             write_context const& run);
template std::span<failure const> verdict_writer::failures(cell const*, schema const&, bool);

} // namespace penstock::detail

template std::string penstock::to_text(summary const&);
