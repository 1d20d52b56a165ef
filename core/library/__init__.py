"""The functions of `import faceloupe`. None of them loads Qt, starts a process or changes the caller's."""
