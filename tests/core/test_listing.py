"""Choosing which of a folder's images to list."""

import pytest

from faceloupe.core.data.faces import Face
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.undo import Edit
from faceloupe.core.project.listing import Filter, Query, Sort, save_query, saved_query, select
from faceloupe.core.project.project import Project
from tests.data import labelled_folder


@pytest.fixture
def project(tmp_path):
    """Five images: confirmed, edited, skipped, and two untouched."""
    labels = labelled_folder(tmp_path, 5)
    files = [image.file for image in labels.images]
    points = labels.images[0].faces[0].points
    entries = [Entry((Face(points),)), Entry((Face(points, confirmed=False),)), Entry(mark=Mark.SKIP)]
    project = Project.open_for_editing(tmp_path, files)
    with project.store:
        project.store.apply(Edit("Label", dict(zip(files, entries, strict=False))))
        yield project


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (Query(), [0, 1, 2, 3, 4]),
        (Query(search="FACE 003"), [3]),
        (Query(filter=Filter.TO_DO), [1, 3, 4]),
        (Query(filter=Filter.SKIPPED), [2]),
        (Query(filter=Filter.NONE_FOUND), [3]),
        (Query(filter=Filter.UNREADABLE), [4]),
        (Query(sort=Sort.CONFIDENCE), [3, 1, 4, 0, 2]),
        (Query(sort=Sort.SUSPICION), [1, 0, 2, 3, 4]),
    ],
)
def test_filters_searches_and_sorts(project, query, expected):
    files = project.files
    listed = select(
        project,
        query,
        confidences={files[0]: 0.0, files[1]: 0.9, files[3]: 0.0},
        unreadable={files[4]},
        suspicion_ranks={files[1]: 0, files[0]: 1},
    )
    assert listed == [files[index] for index in expected]


def test_the_filter_and_sort_are_saved_by_key(project):
    save_query(project, Query("a search", Filter.LOOK_AGAIN, Sort.CONFIDENCE))
    assert project.store.settings.get("list") == {"filter": "look-again", "sort": "confidence"}
    assert saved_query(Project(project.folder)) == Query("", Filter.LOOK_AGAIN, Sort.CONFIDENCE)


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        ({"search": "", "filter": "To do", "sort": "Least sure"}, Query("", Filter.TO_DO, Sort.CONFIDENCE)),
        ({"filter": "None found", "sort": "Most suspect"}, Query("", Filter.NONE_FOUND, Sort.SUSPICION)),
        ({"filter": ["to-do"], "sort": "by colour"}, Query()),
        ("nonsense", Query()),
    ],
)
def test_what_the_first_release_saved_is_read_and_nonsense_is_passed_over(project, saved, expected):
    project.store.settings.set("list", saved)
    assert saved_query(project) == expected
