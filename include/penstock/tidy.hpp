#pragma once

// The `tidy` stage, for text that people have typed. Link penstock::tidy.

#include <penstock/penstock.hpp>

#include <penstock/stages/tidy.hpp>
