#include "given.hpp"

using namespace given;

extern ps::task const job;
