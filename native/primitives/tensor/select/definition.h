// Select has no parameters. Each output element is that of input 1 where input 0 is not 0, and that
// of input 2 elsewhere. Input 0 is bool, uint8 or int8. The others have the output's type, which
// may be any, and their bits are moved untouched. An input may have length 1 on any axis, and then
// repeats along it.
#pragma once

enum { AL_SELECT_CONDITION, AL_SELECT_IF_TRUE, AL_SELECT_IF_FALSE, AL_SELECT_INPUTS };
