#include "given.hpp"

#include <penstock/mail.hpp>
#include <penstock/xlsx.hpp>

using namespace given;

extern ps::pipeline<sale> const rows;
extern std::string const password, from, to;
