// Copy has no parameters. Its input and output have one shape and type, and any strides.
#pragma once
