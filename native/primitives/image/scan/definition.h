// Scan has no parameters. The output has one more row and column than the input, and its (y, x) is
// the sum of the input's rows above y and columns left of x, channel by channel.
// uint8 or int32 -> int32 keeps the sum's low bits. float32 -> float32 sums down each column first,
// and then these sums from left to right.
#pragma once
