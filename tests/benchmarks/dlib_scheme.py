"""dlib learning a scheme, for `schemes`, which runs this in the peers' Python with a job on standard input."""

import json
import sys
import time
from pathlib import Path

import cv2
import dlib

SHRINK = 2  # The photos are 1,350 px wide, which only slows its finder.


def main():
    job = json.load(sys.stdin)
    detect = dlib.get_frontal_face_detector()

    def read(file):
        image = cv2.cvtColor(cv2.imread(str(Path(job["folder"], file))), cv2.COLOR_BGR2RGB)
        boxes = detect(image[::SHRINK, ::SHRINK].copy(), 0)
        return image, [dlib.scale_rect(box, SHRINK) for box in boxes]

    images, faces = [], []
    for file, points in job["taught"].items():
        image, boxes = read(file)
        images.append(image)
        parts = [dlib.point(round(x), round(y)) for x, y in points]
        faces.append([dlib.full_object_detection(max(boxes, key=lambda box: box.area()), parts)])
    # The best of three sets that were tried at 20 faces. All oversample and regularise more than its defaults do.
    options = dlib.shape_predictor_training_options()
    options.oversampling_amount = max(20, 1000 // len(images))
    options.nu = 0.02
    options.oversampling_translation_jitter = 0.05
    options.feature_pool_region_padding = 0.1
    options.tree_depth = 2
    options.num_threads = 1
    start = time.process_time()
    predict = dlib.train_shape_predictor(images, faces, options)
    seconds = time.process_time() - start
    found = {}
    for file in job["others"]:
        image, boxes = read(file)
        found[file] = [[(point.x, point.y) for point in predict(image, box).parts()] for box in boxes]
    json.dump({"faces": found, "seconds": seconds}, sys.stdout)


if __name__ == "__main__":
    main()
