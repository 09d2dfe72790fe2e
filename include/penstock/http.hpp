#pragma once

// Web APIs as a place to read any format from or post it to. Link penstock::http.

#include <penstock/penstock.hpp>

#include <penstock/connectors/http/batches.hpp>
#include <penstock/connectors/http/paging.hpp>
#include <penstock/connectors/http/place.hpp>
#include <penstock/connectors/http/responses.hpp>

#define PENSTOCK_OFFERS_HTTP
#include <penstock/job/adapters/offers.hpp>
