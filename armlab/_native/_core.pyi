from typing import Any

ffi: Any
lib: Any
direct_run: Any
