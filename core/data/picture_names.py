"""The names of pictures, which are photos or frames of videos.

A photo's name is its path from the folder, with forward slashes. Frame 12 of a video is named `clip.mp4/12`, as if the
video were a folder. No photo can have such a name, and the frames sort in their order.
"""

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg")


def is_video(file: str) -> bool:
    """Whether a file's name ends as a video's does."""
    return file.lower().endswith(VIDEO_SUFFIXES)


def frame_name(file: str, frame: int) -> str:
    """The name of a video's frame, which counts from 0 in the order shown."""
    return f"{file}/{frame}"


def split_name(name: str) -> tuple[str, int | None]:
    """A picture's file, and its frame if that is a video."""
    file, _, last = name.rpartition("/")
    if last.isascii() and last.isdecimal() and is_video(file):
        return file, int(last)
    return name, None
