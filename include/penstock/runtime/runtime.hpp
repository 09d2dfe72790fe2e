#pragma once

// The definitions of the core's entry points, and through them all of the core that does not depend on a row type.

#include <penstock/connectors/script/endpoint_run.hpp>
#include <penstock/connectors/script/stage_steps.hpp>
#include <penstock/engine/running.hpp>
#include <penstock/engine/segment_step.hpp>
#include <penstock/engine/sink_steps.hpp>
#include <penstock/engine/source_steps.hpp>
#include <penstock/engine/summary_text.hpp>
#include <penstock/expr/text_pattern.hpp>
#include <penstock/formats/csv/reader.hpp>
#include <penstock/formats/csv/writer.hpp>
#include <penstock/io/file_place.hpp>
#include <penstock/io/place_coding.hpp>
#include <penstock/io/standard_places.hpp>
#include <penstock/stages/branch_steps.hpp>
#include <penstock/stages/concat_steps.hpp>
#include <penstock/stages/distinct_steps.hpp>
#include <penstock/stages/expect_steps.hpp>
#include <penstock/stages/format_steps.hpp>
#include <penstock/stages/group_steps.hpp>
#include <penstock/stages/joining.hpp>
#include <penstock/stages/partition_writers.hpp>
#include <penstock/stages/pivot_table.hpp>
#include <penstock/stages/skip_steps.hpp>
#include <penstock/stages/sorting.hpp>
#include <penstock/stages/table_comparison.hpp>
#include <penstock/stages/table_printer.hpp>
#include <penstock/stages/unique_keys.hpp>
#include <penstock/stages/verdict_words.hpp>
#include <penstock/stages/window_steps.hpp>
#include <penstock/value/converter.hpp>
#include <penstock/value/write_text.hpp>
