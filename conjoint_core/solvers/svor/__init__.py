"""The exact path in C of support vector ordinal regression; `docs/ordinal.md` derives it.

`problem` states the dual and checks answers. `state`, `basis`, `watch`, `midpoints` and `pivots`
are the compiled engine, which `walk` drives for `path` and `crossings`. numba notices an edit only
in the file that Python calls, so after editing the others, delete `__pycache__` in this folder.
"""
