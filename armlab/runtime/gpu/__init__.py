"""The OpenCL and GLES back ends: kernels, their programs, and the commands that run them."""
