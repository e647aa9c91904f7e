"""Small videos in which each frame says which it is, written as a camera or a phone would."""

import av
import numpy as np

COLOUR = (200, 40, 90)


def picture(number, size=(48, 64)):
    """Gray, brighter with its number, and with a coloured corner at the top left."""
    pixels = np.full((*size, 3), 20 + 3 * number, np.uint8)
    pixels[:16, :16] = COLOUR
    return pixels


def number_of(pixels):
    return round((float(np.median(pixels)) - 20) / 3)


def write_clip(path, count=8, codec="libx264", turn=0, mirror=False, bt709=False, **container):
    with av.open(path, "w", options=container) as file:
        options = {"g": "12", "crf": "4", "preset": "veryfast"} if codec == "libx264" else {}
        stream = file.add_stream(codec, 25, options, width=64, height=48, bit_rate=4_000_000)
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if turn or mirror:
            stream.set_display_rotation(turn, hflip=mirror)
        if bt709:
            stream.codec_context.colorspace = 1
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(picture(number), format="rgb24")
            standard = "ITU709" if bt709 else "ITU601"
            span = "JPEG" if codec == "mjpeg" else "MPEG"
            frame = frame.reformat(
                format=stream.pix_fmt, dst_colorspace=standard, dst_color_range=span
            )
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    return path
