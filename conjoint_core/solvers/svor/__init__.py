"""The exact path in C of support vector ordinal regression; `docs/ordinal.md` derives it.

`problem` states the dual and checks answers. `pivots` is the compiled engine, which `walk` drives
for `path` and `crossings`. It stands on `state`, `watch`, `midpoints` and `basis`, whose system
`dense` or `blockwise` solves with `triangles`.
"""
