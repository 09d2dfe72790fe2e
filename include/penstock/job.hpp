#pragma once

// Jobs: pipelines that are run, rewired, extended and watched without recompiling them. Link penstock::job.

#include <penstock/penstock.hpp>

#include <penstock/job/catalog/command_line.hpp>
#include <penstock/job/command_line/main.hpp>
#include <penstock/job/job.hpp>
#include <penstock/job/templating.hpp>
