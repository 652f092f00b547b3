"""The exact path in C of support vector ordinal regression.

The problem and the idea are from Gu (2018), "A regularization path algorithm for support vector
ordinal regression". The steps were derived independently, and `docs/ordinal.md` describes them.

The dual's *variables* z are a multiplier α for each sample and μ for each ordering constraint.
Each is on its lower bound, on its upper bound, or a *member* of the *basis*: an independent set
of variables whose gradient is zero, so that their samples lie on the margin.

1. An active-set method finds that partition at the first C.
2. While the partition holds, z, the function f and the thresholds b are linear in C. One linear
   system on the basis gives their *slopes*.
3. C grows until a member meets a bound, or another variable's gradient reaches zero. That one
   variable changes sides, which is a *pivot*. The solution is recorded, and step 2 follows.

Read the modules in this order:

    problem      the dual, its arrays, and the certificate of a solution
    path         `trace` keeps a whole path
    crossings    or only the values of C at which predictions change
    walk         both drive the compiled engine through this
    state        the engine's memory
    pivots       its two loops: step 1, and steps 2 and 3
    basis        the linear system, solved by `dense` with `triangles`
    watch        which variables step 3 can ignore for now
    midpoints    which thresholds to report, where several are optimal
"""
