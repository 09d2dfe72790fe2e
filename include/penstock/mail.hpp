#pragma once

// Mail with any format's output attached. Link penstock::mail.

#include <penstock/connectors/mail/attachments.hpp>
#include <penstock/connectors/mail/place.hpp>
#include <penstock/penstock.hpp>
