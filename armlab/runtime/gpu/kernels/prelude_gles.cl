#version 310 es
// Makes GLSL ES 3.1 read the language of the kernels' bodies.
#define GLES 1
#ifdef GL_EXT_gpu_shader5
#extension GL_EXT_gpu_shader5 : enable
#define PRECISE precise
#else
#define PRECISE
#endif
precision highp float;
precision highp int;

#define int4 ivec4
#define uint4 uvec4
#define float4 vec4
#define convert_int4 ivec4
#define convert_uint4 uvec4
#define convert_float4 vec4
#define as_float intBitsToFloat
#define as_float4 intBitsToFloat
#define float_bits floatBitsToInt
#define fabs abs
#define rint roundEven
#define multiply_add(a, b, c) ((a) * (b) + (c))
#define highest_bit findMSB

#define PARAMETER(index) parameters[(index) / 4][(index) % 4]
#define POINT(axis) int(gl_GlobalInvocationID[axis])
#define LOCAL(axis) int(gl_LocalInvocationID[axis])
#define group_barrier() memoryBarrierShared(); barrier()
#define shared_add(element, value) atomicAdd(element, value)
#define WITH
#define USING

uint multiply_high(uint a, uint b) {
  uint high, low;
  umulExtended(a, b, high, low);
  return high;
}

// Narrow elements in 32-bit words.
int signed_part(uint word, int shift, int bits) { return int(word) << (32 - bits - shift) >> (32 - bits); }
int unsigned_part(uint word, int shift, int bits) { return int(word >> shift) & ((1 << bits) - 1); }
ivec4 signed_bytes(uint word) { return ivec4(word) << ivec4(24, 16, 8, 0) >> 24; }
ivec4 unsigned_bytes(uint word) { return ivec4(uvec4(word) >> uvec4(0, 8, 16, 24)) & 255; }
ivec4 signed_halves(uint a, uint b) { return ivec4(a << 16, a, b << 16, b) >> 16; }
ivec4 unsigned_halves(uint a, uint b) { return ivec4(a, a >> 16, b, b >> 16) & 65535; }
uint straddling(uint low, uint high, int shift) { return low >> shift | high << 1 << (31 - shift); }
uint pack_halves(ivec2 v) { return uint((v.x & 65535) | v.y << 16); }
uint pack_bytes(ivec4 v) {
  ivec4 placed = (v & 255) << ivec4(0, 8, 16, 24);
  return uint(placed.x | placed.y | placed.z | placed.w);
}
