#pragma once

// What the headers of all drivers share.

#include <penstock/connectors/sql/cursor.hpp>
#include <penstock/connectors/sql/database.hpp>
