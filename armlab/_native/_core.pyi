from typing import Any

ffi: Any
lib: Any
fast_run: Any
finalizer: Any
