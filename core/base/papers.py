"""The two papers that Faceloupe implements, as the window and the command line cite them."""

from typing import NamedTuple


class Paper(NamedTuple):
    """A paper's authors and title."""

    short: str
    authors: str
    title: str

    @property
    def citation(self) -> str:
        """The authors and the title."""
        return f'{self.authors}, "{self.title}"'


SYMMETRY_PAPER = Paper(
    short="Hou, Peng and Li",
    authors="Hou Yuqing, Peng Jinye and Li Nan",
    title="A Fast Approach to Face Location and Normalization",
)
CASCADE_PAPER = Paper(
    short="Niu, Shan and Chen",
    authors="Niu Zhiheng, Shan Shiguang and Chen Xilin",
    title="A novel bidirectional cascaded classifier and its application in facial feature localization",
)
BOTH_PAPERS = (
    f"The symmetry method is that of {SYMMETRY_PAPER.citation}.\n\n"
    f"The landmark cascades are those of {CASCADE_PAPER.citation}."
)
