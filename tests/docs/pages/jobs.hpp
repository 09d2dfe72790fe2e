#include "given.hpp"

using namespace given;

extern ps::job const job;
extern std::string const text;
