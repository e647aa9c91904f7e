// Lookup has no parameters. Input 0 is uint8 or int8, and input 1 is one row of 256 elements of the
// output's type. An element's byte, read as unsigned, picks its entry. An 8-bit output may be the
// very bytes of input 0.
#pragma once
