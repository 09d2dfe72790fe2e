#pragma once

#include <penstock/penstock.hpp>

using visit = penstock::row<penstock::field<"at", penstock::instant>>;

/// Declared here and compiled in a source file of its own.
penstock::fragment<visit, std::int64_t> local_hours(penstock::zone const& where);
