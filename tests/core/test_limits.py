"""Input past the stated limits is refused at once, by a process that could not hold it."""

import struct
import zlib

import pytest

from tests.data import faceloupe
from tests.label_files import FILES, label_file, picture

resource = pytest.importorskip("resource")


def capped(*arguments):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (800 << 20, 800 << 20))

    result = faceloupe(*arguments, preexec_fn=cap, timeout=600)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    return result.stderr


def test_a_huge_image_is_refused_and_the_rest_are_done(samples, tmp_path):
    data = bytearray(picture(samples / "huge.png").read_bytes())
    data[16:24] = struct.pack(">II", 40_000, 40_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (samples / "huge.png").write_bytes(data)
    said = capped("detect", samples, "-o", tmp_path / "found.csv")
    assert "huge.png: 40,000 × 40,000 pixels is over the limit of 250 megapixels" in said
    assert "astronaut.jpg" in (tmp_path / "found.csv").read_text()


def test_a_huge_label_file_is_refused(tmp_path):
    path = label_file(tmp_path, "labels.csv", FILES["csv"][1])
    with path.open("ab") as file:
        file.truncate(2 << 30)
    assert "1 GB at most" in capped("import", tmp_path, path)


def test_xml_cannot_expand(tmp_path):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    text = f'<!DOCTYPE dataset [<!ENTITY e0 "face">{entities}]>\n<dataset><name>&e10;</name></dataset>'
    assert "line 1: a DOCTYPE is refused" in capped("import", tmp_path, label_file(tmp_path, "labels.xml", text))


def test_yaml_cannot_expand(tmp_path):
    anchors = "".join(f"a{level + 1}: &a{level + 1} [{f'*a{level}, ' * 10}]\n" for level in range(12))
    label_file(tmp_path, "data.yaml", f"a0: &a0 1\n{anchors}kpt_shape: *a12\n")
    assert "data.yaml: it should give kpt_shape" in capped("import", tmp_path, label_file(tmp_path, *FILES["yolo"][:2]))


def test_json_cannot_nest_without_end(tmp_path):
    path = label_file(tmp_path, "labels.json", '{"annotations":' + "[" * 1_000_000)
    assert "nested too deeply" in capped("import", tmp_path, path)
