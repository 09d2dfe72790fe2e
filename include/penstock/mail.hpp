#pragma once

// Mail with any format's output attached. Link penstock::mail.

#include <penstock/penstock.hpp>

#include <penstock/connectors/mail/place.hpp>
