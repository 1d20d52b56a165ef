"""What `python -m faceloupe` runs once the wheel is installed."""

from faceloupe.main import main

if __name__ == "__main__":
    main()
