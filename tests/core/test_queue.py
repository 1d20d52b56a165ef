from hypothesis import given
from hypothesis import strategies as st

from faceloupe.core.project.queue import next_in_queue, prelabel_order, queue_order


def test_the_visible_image_is_prelabelled_first_and_then_its_neighbours():
    assert "".join(prelabel_order("abcdefghij", 3, done={"e"})) == "dfcghibja"


@given(st.integers(0, 40), st.data())
def test_every_image_is_prelabelled_once(count, data):
    files = list(range(count))
    visible = data.draw(st.integers(0, max(0, count - 1)))
    assert sorted(prelabel_order(files, visible, done=())) == files


def test_the_least_confident_come_first_and_finished_images_never():
    confidences = {"b": 0.9, "c": 0.0, "d": 0.4, "e": 0.1}
    assert queue_order("abcdef", confidences, finished={"e"}) == list("cdbaf")


def test_skipped_images_come_round_again_after_the_rest():
    passed, current, offered = set(), None, ""
    for _ in range(7):
        current = next_in_queue("abc", current, passed)
        offered += current
    assert offered[:5] == "abcab"
    assert next_in_queue("a", "a", set()) is None
    assert next_in_queue("", "a", set()) is None
