import numpy as np

from faceloupe.core.media.images import write_image
from tests.data import portrait


def test_a_large_photo_shows_its_large_faces_first_and_the_small_ones_follow(open_window, tmp_path, settle):
    photo = np.full((1600, 2000, 3), 128, np.uint8)
    photo[100:500, 100:500] = portrait(eye_distance=80, size=(400, 400))[0]
    photo[900:980, 900:980] = portrait(eye_distance=9, size=(80, 80))[0]
    write_image(tmp_path / "photos" / "a.png", photo)
    window = open_window()
    prelabeller = window.session.prelabeller
    prelabeller.enable(False)
    counts = []
    prelabeller.predictions_changed.connect(lambda _: counts.append(len(prelabeller.of("a.png") or ())))
    window.session.open(tmp_path / "photos")
    settle()
    assert [count for count in dict.fromkeys(counts) if count] == [1, 2]
    assert len(window.session.selection.faces) == 2
