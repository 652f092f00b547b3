"""The exact path in C of the heterogeneity-controlled SVM, for choices and for ratings.

Its time grows about in proportion to the people, because an event on the path changes one person
and a small shared system. `docs/ordinal.md` derives the method.

    problem = Problem(differences, starts, theta)        # `targets=` for margins other than 1
    path = trace(problem, last_C, progress=progress)     # `weights=` for a weighted mean
    path.breakpoints                                     # every C at which the path turns
    path.Cs, path.means                                  # the mean of wᵢ; straight between
    solution = path.at(C)                                # .coefficients, .objective, .duality_gap
    solution.counts                                      # rows on, inside and beyond the margin
    trace(problem, last_C, stops=Cs, visit=look)         # look(walk, C) at each, on the way

    for solution in solutions_along(problem, Cs): ...    # many values of C in one pass
    sign_changes(problem, LeftOut(rows, starts), last_C) # left-out scores' signs, for every C

The last two store no path. All release the GIL, call `progress` every few milliseconds, and
raise ConvergenceError in place of an answer that fails its certificate.

`problem` states the problem and checks answers. `path` and `validation` are the calls above. They
drive `walk`, which gets its first partition from `start` and runs the compiled loop in `events`.
That loop keeps each person's `forms`, the shared `system` and the `watch` with its `pinned` rows,
all held in `state`.
"""
