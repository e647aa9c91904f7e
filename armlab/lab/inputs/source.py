"""The data that an input was given, before it is fitted to that input."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from armlab.errors import ArmlabError
from armlab.formats import registry
from armlab.formats.clips.video import Video
from armlab.formats.registry import Data
from armlab.lab.inputs.files import File, Folder

Array = NDArray[Any]

YUV_FORMATS = ("nv12", "nv21", "i420", "yuyv", "uyvy")


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    data: Data | None  # None for a folder's file that cannot be read
    origin: Literal["file", "sample", "stream"]
    file: File | None = None  # with the bytes that were read
    folder: Folder | None = None
    index: int = 0  # of the file in its folder
    problem: str = ""  # why there is no data
    frame: int = 0  # of its video, or the piece of its sound

    @classmethod
    def of_file(cls, file: File) -> "Source":
        file = file.loaded()
        data = registry.read_data(file.read(), file.path, file.layout, file.defaults)
        return cls(file.name, data, "file", file)

    @classmethod
    def in_folder(cls, folder: Folder, index: int) -> "Source":
        """A damaged file is a step like any other, with its problem in place of data."""
        file = folder.files[index]
        try:
            read = cls.of_file(file)
        except ArmlabError as error:
            return cls(file.name, None, "file", None, folder, index, str(error))
        return cls(read.name, read.data, "file", read.file, folder, index)

    @classmethod
    def of_folder(cls, folder: Folder) -> "Source":
        """At its first file that can be read."""
        steps = (cls.in_folder(folder, index) for index in range(len(folder.files)))
        if readable := next((step for step in steps if step.data), None):
            return readable
        return cls.of_file(folder.files[0])  # raises what is wrong with it

    @classmethod
    def of_stream(cls, frame: Array, name: str) -> "Source":
        return cls(name, Data("array", frame), "stream")

    def at(self, frame: int) -> "Source":
        """The same clip at another frame."""
        data = self.data
        if data and isinstance(data.clip, Video):
            data = replace(data, array=data.clip.frame(frame).rgb())
        return replace(self, data=data, frame=frame)

    @property
    def yuv_format(self) -> str | None:
        stated = self.data and self.data.pixel_format
        return stated if stated in YUV_FORMATS else None

    @property
    def is_photo(self) -> bool:
        """Whether it has gray, RGB or RGBA pixels. An array does only if it has their colours."""
        if self.data is None or self.data.kind == "sound":
            return False
        array = self.data.array
        if self.data.kind == "array":
            return array.dtype == np.uint8 and array.shape[2:] in ((3,), (4,))
        return self.data.pixel_format in (None, "gray", "rgb", "rgba")
